---
- name: Make the tunnel's key
  ansible.builtin.command:
    argv: [ssh-keygen, -q, -t, ed25519, -N, "", -C, "{{ runner_name }}", -f, /etc/joulegate/tunnel_key]
    creates: /etc/joulegate/tunnel_key

- name: Read its public half, for the remote role to allow
  ansible.builtin.slurp:
    src: /etc/joulegate/tunnel_key.pub
  register: runner_tunnel_key
  failed_when: runner_tunnel_key.content is undefined and not ansible_check_mode

- name: Trust the remote board's host key
  ansible.builtin.copy:
    content: "remote-board {{ hostvars[runner_board_host].remote_host_key.content | b64decode }}"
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
