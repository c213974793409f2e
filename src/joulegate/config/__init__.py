"""What users set: joulegate.toml, sdkconfig files, keys and command-line options."""
