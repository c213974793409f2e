"""Finds the options that suit some cells best."""
