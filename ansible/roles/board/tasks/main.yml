---
- name: Install the board's packages
  ansible.builtin.import_role: {name: system, tasks_from: packages}
  vars:
    system_packages: [device-tree-compiler, i2c-tools] # i2c-tools makes the group i2c

- name: Remove brltty, which takes USB serial bridges for braille displays
  ansible.builtin.apt:
    name: brltty
    state: absent
  when: not (ansible_check_mode and system_apt is changed)

- name: Name the devices, and keep ModemManager off the serial port
  ansible.builtin.template:
    src: 99-joulegate.rules.j2
    dest: /etc/udev/rules.d/99-joulegate.rules
    mode: "0644"
  notify: Apply the udev rules

- name: Fix the CPU governor
  ansible.builtin.lineinfile:
    path: /etc/default/cpufrequtils # Armbian reads it at boot
    regexp: ^GOVERNOR=
    line: GOVERNOR={{ board_governor | quote }}
    create: true
    mode: "0644"
  notify: Apply the governor

- name: Set I2C up
  ansible.builtin.import_tasks: i2c.yml
  when: board_has_i2c
