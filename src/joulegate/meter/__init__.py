"""Current and energy from an INA219: on this host, on another, or modelled.

All of it runs on the standard library and smbus2, so that a 32-bit board can serve a meter.
"""
