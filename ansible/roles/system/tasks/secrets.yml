---
# Writes system_secrets to /etc/joulegate/<system_secrets_name>.env, for systemd and sh to read.
- name: Store the secrets for {{ system_secrets_name }}
  ansible.builtin.template:
    src: secrets.env.j2
    dest: /etc/joulegate/{{ system_secrets_name }}.env
    mode: "0600"
  register: system_secrets_file
  no_log: true
  diff: false

- name: Remember that a service must restart
  ansible.builtin.set_fact:
    system_secrets_changed: "{{ system_secrets_changed | default(false) or system_secrets_file is changed }}"
