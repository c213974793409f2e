---
# Installs the caller's templates/<system_unit>.j2. It restarts if that changed, or on system_restart.
- name: Write {{ system_unit }}
  ansible.builtin.template:
    src: "{{ system_unit }}.j2"
    dest: /etc/systemd/system/{{ system_unit }}
    mode: "0644"
  register: system_unit_file

- name: Start {{ system_unit }}
  ansible.builtin.systemd_service:
    name: "{{ system_unit }}"
    enabled: true
    state: "{{ 'restarted' if system_unit_file is changed or system_restart | default(false) else 'started' }}"
    daemon_reload: "{{ system_unit_file is changed }}"
  when: not (ansible_check_mode and system_unit_file is changed)
