---
- name: Require one group for each host
  ansible.builtin.assert:
    that: not ('runners' in group_names and 'remote_boards' in group_names)
    fail_msg: Put {{ inventory_hostname }} in runners or in remote_boards, not in both.
    quiet: true

# A 64-bit kernel may run a 32-bit system, so the kernel's own answer will not do.
- name: Ask for the system's architecture
  ansible.builtin.command: dpkg --print-architecture
  register: system_architecture
  check_mode: false
  changed_when: false
  failed_when: false

- name: Require Debian
  ansible.builtin.assert:
    that: system_architecture.rc == 0
    fail_msg: This playbook is for Debian and systems built on it, such as Armbian.
    quiet: true
