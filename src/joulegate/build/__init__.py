"""What is built: sources, options, a chip and a toolchain give an image."""
