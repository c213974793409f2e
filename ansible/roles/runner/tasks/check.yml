---
- name: Require a state
  ansible.builtin.assert:
    that: runner_state in ['present', 'absent']
    fail_msg: runner_state is present or absent, not {{ runner_state }}.
    quiet: true

- name: See what the host has already
  ansible.builtin.stat:
    path: "{{ item }}"
  loop:
    - "{{ runner_folder }}/.runner"
    - /etc/joulegate/wifi.env
    - /etc/joulegate/registration
  register: runner_files

- name: Check what a runner needs
  when: runner_state == 'present'
  block:
    - name: Require a 64-bit system
      ansible.builtin.assert:
        that: system_architecture.stdout in runner_platforms
        fail_msg: >-
          This is an {{ system_architecture.stdout }} system, and GitHub no longer runs JavaScript
          actions, actions/checkout among them, on 32-bit ARM. Use an arm64 board (Orange Pi Zero 3,
          3 LTS or 5) with a 64-bit image. Or move this host to the group remote_boards, where it
          keeps the ESP32 and the meter, and name it in a 64-bit runner's runner_board_host.
        quiet: true

    - name: Require a repository
      ansible.builtin.assert:
        that: runner_repository is match('[\w.-]+/[\w.-]+$') and runner_repository != 'OWNER/REPOSITORY'
        fail_msg: Set runner_repository to your repository's owner/name, not "{{ runner_repository }}".
        quiet: true

    - name: Require labels
      ansible.builtin.assert:
        that:
          - runner_labels is not string and runner_labels | length > 0
          - runner_labels | map('string') | reject('match', '[\w.-]+$') | list == []
        fail_msg: Set runner_labels to the rig's `runs_on`, a list such as [joulegate-bench].
        quiet: true

    - name: Require the ESP32's network
      ansible.builtin.assert:
        that:
          - runner_wifi_ssid | length > 0 or (runner_has_wifi and runner_wifi_password | length == 0)
          - runner_wifi_ssid | length <= 32
          - runner_wifi_password | length == 0 or 8 <= runner_wifi_password | length <= 64
          - (runner_wifi_ssid ~ runner_wifi_password) is not search('[\r\n]')
        fail_msg: >-
          Export JOULEGATE_WIFI_SSID (1 to 32 characters) and JOULEGATE_WIFI_PASSWORD (8 to 64, or
          empty for an open network).
        quiet: true

    - name: Require a known remote board
      ansible.builtin.assert:
        that: runner_board_host in groups.remote_boards | default([])
        fail_msg: runner_board_host must name a host in remote_boards.
        quiet: true
      when: runner_board_host | length > 0

- name: Require a token if GitHub must be told
  ansible.builtin.assert:
    that: runner_token | length > 0
    fail_msg: >-
      Export JOULEGATE_RUNNER_TOKEN. It is the output of `gh api --method POST --jq .token
      repos/{{ runner_repository }}/actions/runners/{{ 'registration' if runner_state == 'present' else 'remove' }}-token`.
    quiet: true
  when:
    - not ansible_check_mode
    - runner_must_register if runner_state == 'present' else runner_registered
