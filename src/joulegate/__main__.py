"""`python -m joulegate`, for a checkout that is not installed."""

from joulegate.cli import main

main(prog_name="joulegate")
