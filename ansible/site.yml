---
# ansible-playbook -i ansible/inventory.yml ansible/site.yml
- name: Set up Joulegate's hosts
  hosts: runners:remote_boards
  become: true
  gather_facts: false
  force_handlers: true # a failure further on must not leave a service on its old settings
  vars:
    # Modules and their secrets then travel on standard input, and are never written to the host.
    ansible_pipelining: true
    ansible_python_interpreter: /usr/bin/python3
    is_runner: "{{ 'runners' in group_names }}"
    wanted: "{{ (runner_state if is_runner else remote_state) == 'present' }}"
    has_board: "{{ not (is_runner and runner_board_host) }}"

  pre_tasks:
    - name: Check the host
      ansible.builtin.import_role: {name: system, tasks_from: check}
      tags: always

    - name: Check the runner's inputs
      ansible.builtin.import_role: {name: runner, tasks_from: check}
      when: is_runner
      tags: runner

    - name: Check the remote board's inputs
      ansible.builtin.import_role: {name: remote, tasks_from: check}
      when: not is_runner
      tags: remote

    - name: Check the board's inputs
      ansible.builtin.import_role: {name: board, tasks_from: check}
      when: wanted and has_board
      tags: board

    - name: Check Joulegate on this machine
      ansible.builtin.import_role: {name: software, tasks_from: check}
      when: wanted
      tags: software

  roles:
    - role: board
      when: wanted and has_board
      tags: board
    - role: software
      software_set: "{{ 'board' if is_runner else 'meter' }}"
      when: wanted
      tags: software
    - role: runner
      when: is_runner
      tags: runner
    - role: remote
      when: not is_runner
      tags: remote

  post_tasks:
    - name: Check the remote board
      ansible.builtin.import_role: {name: remote, tasks_from: doctor}
      when: wanted and not is_runner
      tags: doctor

    - name: Check the rig
      ansible.builtin.import_role: {name: software, tasks_from: doctor}
      when: wanted and is_runner
      tags: doctor
