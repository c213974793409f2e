rules:
  # It asks for `uses: $/path`, which actionlint 1.7 does not accept.
  self-repository:
    disable: true
