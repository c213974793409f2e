"""Hold the speed and energy of TLS on an ESP32 to stored baselines."""
