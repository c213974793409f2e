"""The gateway rig: a Linux HTTPS server under load."""
