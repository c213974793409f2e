"""Current and energy from a meter: on this host, on another, or modelled.

All of it runs on pure Python packages, so that a 32-bit board can serve a meter.
"""
