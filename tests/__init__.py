"""A regular package, or the `tests` that Adafruit-GPIO installs would be imported instead."""
