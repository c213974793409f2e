---
- name: Load the I2C device driver at boot
  ansible.builtin.copy:
    content: "i2c-dev\n"
    dest: /etc/modules-load.d/joulegate.conf
    mode: "0644"

- name: Make the folder for overlays
  ansible.builtin.file:
    path: "{{ board_overlay | dirname }}"
    state: directory
    mode: "0755"

- name: Write the overlay's source
  ansible.builtin.template:
    src: joulegate-i2c.dts.j2
    dest: "{{ board_overlay }}.dts"
    mode: "0644"

- name: Compile the overlay
  ansible.builtin.shell: |
    set -e
    dtc -@ -I dts -O dtb -o {{ board_overlay }}.new {{ board_overlay }}.dts
    cmp -s {{ board_overlay }}.new {{ board_overlay }}.dtbo || echo compiled
    mv {{ board_overlay }}.new {{ board_overlay }}.dtbo
  register: board_compiled
  changed_when: board_compiled.stdout == 'compiled'

- name: Read the boot settings
  ansible.builtin.slurp:
    src: /boot/armbianEnv.txt
  register: board_boot

- name: Load the overlay at boot, beside any others
  ansible.builtin.lineinfile:
    path: /boot/armbianEnv.txt
    regexp: ^user_overlays=
    line: user_overlays={{ (listed ~ ' ' ~ board_overlay | basename) | split | unique | join(' ') }}
  vars:
    listed: "{{ board_boot.content | b64decode | regex_findall('(?m)^user_overlays=(.*)') | join(' ') }}"

# The running kernel decides, so that a play that was interrupted still reboots the next time.
- name: Ask the kernel for the bus speed
  ansible.builtin.command: &board_read_clock od -An -t u4 --endian=big {{ board_clock_file }}
  register: board_clock
  check_mode: false
  changed_when: false
  failed_when: false

- name: Bring the bus up
  when: board_clock.stdout | trim != board_i2c_hz | string
  block:
    - name: Reboot
      ansible.builtin.reboot:

    - name: Ask the kernel again
      ansible.builtin.command: *board_read_clock
      register: board_clock_now
      changed_when: false
      failed_when: false

    - name: Require the overlay to have applied
      ansible.builtin.assert:
        that: board_clock_now.stdout | trim == board_i2c_hz | string
        fail_msg: >-
          After a reboot, {{ board_i2c.controller }} is not at {{ board_i2c_hz }} Hz. If any overlay
          in /boot/armbianEnv.txt fails, the boot script drops them all: take the others out,
          and check board_i2c.
        quiet: true
      when: not ansible_check_mode
