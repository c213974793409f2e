---
- name: Look for the units
  ansible.builtin.find:
    paths: /etc/systemd/system
    patterns: "{{ system_units }}"
  register: system_found

- name: Stop the units
  ansible.builtin.systemd_service:
    name: "{{ item | basename }}"
    enabled: false
    state: stopped
  loop: "{{ system_found.files | map(attribute='path') | sort(reverse=true) }}" # timers first

- name: Delete the units
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ system_found.files | map(attribute='path') }}"
