---
- name: Install packages
  ansible.builtin.apt:
    name: "{{ system_packages }}"
    install_recommends: false
    cache_valid_time: 86400
    lock_timeout: 300 # a new image updates itself at first boot
  register: system_apt
  changed_when: system_apt is failed or system_apt.stdout is defined
  # In check mode, a new host has neither python3-apt nor a package list to answer with.
  failed_when: system_apt is failed and not ansible_check_mode
