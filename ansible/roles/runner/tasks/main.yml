---
- name: Make the runner {{ runner_state }}
  ansible.builtin.include_tasks: "{{ runner_state }}.yml"
