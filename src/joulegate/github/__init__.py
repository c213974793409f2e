"""The steps of the GitHub workflows, kept here where they can be tested."""
