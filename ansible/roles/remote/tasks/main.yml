---
- name: Make the remote board {{ remote_state }}
  ansible.builtin.include_tasks: "{{ remote_state }}.yml"
