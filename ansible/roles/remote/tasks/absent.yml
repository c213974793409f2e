---
- name: Remove the services
  ansible.builtin.import_role: {name: system, tasks_from: no_units}
  vars:
    system_units: [joulegate-meter.service, joulegate-serial.service]

- name: Remove the user
  ansible.builtin.user:
    name: "{{ remote_login }}"
    state: absent
    force: true # even if a tunnel is open

- name: Remove the files and secrets
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ remote_serial_server | dirname }}", /etc/joulegate, /etc/ssh/sshd_config.d/joulegate.conf]
  notify: Reload sshd
