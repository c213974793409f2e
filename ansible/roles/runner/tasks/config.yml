---
# The token goes in on standard input. Ansible would put an `environment:` on a command line.
- name: Run config.sh
  ansible.builtin.command:
    chdir: "{{ runner_folder }}"
    argv: "{{ ['runuser', '-u', runner_user, '--', 'sh', '-c', script, 'sh'] + runner_arguments }}"
    stdin: "{{ runner_token }}"
  vars:
    script: ACTIONS_RUNNER_INPUT_TOKEN=$(cat) exec ./config.sh "$@" 2>&1
  register: runner_config
  changed_when: true
  failed_when: false
  no_log: true
  when: not ansible_check_mode

# env.sh always complains that it cannot write .path, which is as it should be.
- name: Say why config.sh failed
  ansible.builtin.fail:
    msg: >-
      config.sh failed. A token is good for one hour and one repository. It said:
      {{ runner_config.stdout_lines | default([runner_config.msg]) | reject('search', 'env[.]sh|^[|-]')
         | join(' ') | replace(runner_token, '***') }}
  when: not ansible_check_mode and runner_config.rc != 0
