---
board_models:
  orangepizero3: {controller: i2c3, address: "5002c00", pins: i2c3_ph_pins}
  orangepi3-lts: {controller: i2c0, address: "5002000"}
  orangepi5: {controller: i2c5, address: fead0000, pins: i2c5m3_xfer}
  orangepipc: {controller: i2c0, address: "1c2ac00"}
board_has_i2c: "{{ board_meter != 'ppk2' }}"
board_overlay: /boot/overlay-user/joulegate-i2c
board_clock_file: /sys/bus/platform/devices/{{ board_i2c.address }}.i2c/of_node/clock-frequency
