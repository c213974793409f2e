---
# The kind of meter: ina219, ina226, ina228 or ppk2. A PPK2 is on USB, so I2C is then left alone.
board_meter: ina219

# Armbian's name for the board. By default BOARD in /etc/armbian-release.
board_model: "{{ board_release.content | b64decode | regex_findall('(?m)^BOARD=\"?([\\w-]+)') | first | default('') }}"

# The I2C controller on header pins 3 (SDA) and 5 (SCL): its label in the device tree, its address,
# and the label of its pins if they are not the controller's default. Set it for another board.
board_i2c: "{{ board_models[board_model] | default({}) }}"
board_i2c_hz: 400000

# The ESP32's USB serial bridge, as vendor:product: CP210x, CH340, CH9102 and FT232R.
board_usb_ids: ["10c4:ea60", "1a86:7523", "1a86:55d4", "0403:6001"]
# If several such bridges are plugged in: the ID_PATH of the right one, from `udevadm info`.
board_usb_path: ""

# The client's half of a handshake is part of the throughput, so its clock must not wander.
board_governor: performance
