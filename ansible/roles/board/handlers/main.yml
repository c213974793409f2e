---
- name: Apply the udev rules
  ansible.builtin.shell: >-
    udevadm control --reload &&
    udevadm trigger --settle --subsystem-match=tty --subsystem-match=i2c-dev
  changed_when: true

- name: Apply the governor
  ansible.builtin.shell: |
    for file in /sys/devices/system/cpu/cpufreq/policy*/scaling_governor; do
      [ ! -e "$file" ] || echo {{ board_governor | quote }} >"$file" || exit
    done
  changed_when: true
