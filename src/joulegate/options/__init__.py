"""The chip, release and sdkconfig options that a project builds with."""
