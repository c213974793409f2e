"""An ESP32 on a serial port and Wi-Fi, with an INA219 in its supply."""
