---
- name: Install the serial server's packages
  ansible.builtin.import_role: {name: system, tasks_from: packages}
  vars:
    system_packages: [python3-serial]

- name: Make the user that clients log in as
  ansible.builtin.user:
    name: "{{ remote_login }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: Read the keys of the runners that use this board
  ansible.builtin.slurp:
    src: /etc/joulegate/tunnel_key.pub
  delegate_to: "{{ item }}"
  loop: "{{ remote_runners }}"
  register: remote_runner_keys
  failed_when: remote_runner_keys.content is undefined and not ansible_check_mode

- name: Allow the clients' keys
  ansible.builtin.template:
    src: authorized_keys.j2
    dest: /etc/joulegate/authorized_keys
    mode: "0644"

- name: Give them the two ports and nothing else
  ansible.builtin.template:
    src: sshd.conf.j2
    dest: /etc/ssh/sshd_config.d/joulegate.conf
    mode: "0644"
    validate: /usr/sbin/sshd -t -f %s
  notify: Reload sshd

- name: Store the meter's token
  ansible.builtin.import_role: {name: system, tasks_from: secrets}
  vars:
    system_secrets_name: meter
    system_secrets:
      JOULEGATE_METER_TOKEN: "{{ remote_meter_token }}"
  when: remote_meter_token | length > 0

- name: Serve the meter
  ansible.builtin.import_role: {name: system, tasks_from: unit}
  vars:
    system_unit: joulegate-meter.service
    system_restart: "{{ software_installed | default({}) is changed or system_secrets_changed | default(false) }}"

- name: Install the serial server
  ansible.builtin.copy:
    src: serial_server.py
    dest: "{{ remote_serial_server | dirname }}/"
    mode: "0755"
    directory_mode: "0755"
  register: remote_server

- name: Serve the serial port
  ansible.builtin.import_role: {name: system, tasks_from: unit}
  vars:
    system_unit: joulegate-serial.service
    system_restart: "{{ remote_server is changed }}"
