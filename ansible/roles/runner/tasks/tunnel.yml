---
- name: Make the tunnel's key
  ansible.builtin.command:
    argv: [ssh-keygen, -q, -t, ed25519, -N, "", -C, "{{ runner_name }}", -f, /etc/joulegate/tunnel_key]
    creates: /etc/joulegate/tunnel_key

- name: Read the remote board's host key
  ansible.builtin.slurp:
    src: /etc/ssh/ssh_host_ed25519_key.pub
  delegate_to: "{{ runner_board_host }}"
  register: runner_board_key

- name: Trust the remote board's host key
  ansible.builtin.copy:
    content: "remote-board {{ runner_board_key.content | b64decode }}"
    dest: /etc/joulegate/tunnel_known_hosts
    mode: "0644"

- name: Store the meter's token
  ansible.builtin.import_role: {name: system, tasks_from: secrets}
  vars:
    system_secrets_name: meter
    system_secrets:
      JOULEGATE_METER_TOKEN: "{{ remote_meter_token }}"
  when: remote_meter_token | length > 0

- name: Run the tunnel
  ansible.builtin.import_role: {name: system, tasks_from: unit}
  vars:
    system_unit: joulegate-tunnel.service
