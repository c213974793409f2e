"""Talking to the firmware: the serial link, and the other end of its connections."""
