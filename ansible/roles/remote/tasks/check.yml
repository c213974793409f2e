---
- name: Require a state
  ansible.builtin.assert:
    that: remote_state in ['present', 'absent']
    fail_msg: remote_state is present or absent, not {{ remote_state }}.
    quiet: true

- name: Check what a remote board needs
  when: remote_state == 'present'
  block:
    - name: Require someone to use the board
      ansible.builtin.assert:
        that:
          - remote_ssh_keys is not string
          - remote_ssh_keys | length + remote_runners | length > 0
          - remote_ssh_keys | reject('match', '(ssh|ecdsa|sk)-\S+ AAAA[\w+/=]{40,}') | list == []
        fail_msg: Set remote_ssh_keys to a list of public keys, each the line in a .pub file.
        quiet: true

    - name: See whether the host has a token
      ansible.builtin.stat:
        path: /etc/joulegate/meter.env
      register: remote_token_file

    - name: Require a token for the meter
      ansible.builtin.assert:
        that: remote_meter_token is match('[!-~]{16,256}$') or (remote_token_file.stat.exists and not remote_meter_token)
        fail_msg: Export JOULEGATE_METER_TOKEN, 16 characters or more, such as from `openssl rand -hex 16`.
        quiet: true
