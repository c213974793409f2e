"""Finds the commits at which cells got worse."""
