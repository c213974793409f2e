---
- name: Require a known kind of meter
  ansible.builtin.assert:
    that: board_meter in ['ina219', 'ina226', 'ina228', 'ppk2']
    fail_msg: board_meter is ina219, ina226, ina228 or ppk2, not {{ board_meter }}.
    quiet: true

- name: Read Armbian's description of the board
  ansible.builtin.slurp:
    src: /etc/armbian-release
  register: board_release
  failed_when: false

- name: Require Armbian
  ansible.builtin.assert:
    that: board_release.content is defined
    fail_msg: The host with the board must run Armbian, whose boot script loads the I2C overlay.
    quiet: true
  when: board_has_i2c

- name: Require a known I2C controller
  ansible.builtin.assert:
    that: board_i2c.controller is defined and board_i2c.address is defined
    fail_msg: >-
      The I2C pins of "{{ board_model }}" are not known, only those of {{ board_models | join(', ') }}.
      Set board_i2c; roles/board/defaults/main.yml says how.
    quiet: true
  when: board_has_i2c

- name: Require a speed that the INA chips allow, and well-formed USB ids
  ansible.builtin.assert:
    that:
      - 10000 <= board_i2c_hz | int <= 400000
      - board_usb_ids is not string and board_usb_ids | length > 0
      - board_usb_ids | map('string') | reject('match', '[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$') | list == []
    fail_msg: board_i2c_hz is 10000 to 400000, and board_usb_ids is a list such as ["10c4:ea60"].
    quiet: true
