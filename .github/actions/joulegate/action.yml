name: Set Joulegate up
description: Puts the `joulegate` of this commit on the path.
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/setup.sh"
