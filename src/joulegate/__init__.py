"""Hold the speed and energy of TLS on an ESP32 to stored baselines."""

__version__ = "0.1.0"
