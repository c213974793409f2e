"""The user's own ESP-IDF, which builds the image that a board is flashed with."""
