---
# First, so that a refused token leaves the runner as it was.
- name: Take the runner off GitHub
  ansible.builtin.import_tasks: config.yml
  vars:
    runner_arguments: [remove]
  when: runner_registered

- name: Remove the services
  ansible.builtin.import_role: {name: system, tasks_from: no_units}
  vars:
    system_units: [joulegate-runner*, joulegate-tunnel.service]

- name: Remove the user
  ansible.builtin.user:
    name: "{{ runner_user }}"
    state: absent

- name: Remove the files and secrets
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ runner_folder }}", "{{ runner_scripts }}", "{{ runner_home }}", /etc/joulegate]
