---
- name: Pack Joulegate
  ansible.builtin.command:
    argv: ["{{ software_python }}", -m, joulegate.scaffold.bundle]
    chdir: "{{ software_project }}"
  delegate_to: localhost
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  register: software_bundle
  check_mode: false # it writes only to Joulegate's cache
  changed_when: false
  failed_when: false

- name: Require Joulegate on this machine
  ansible.builtin.assert:
    that: software_bundle.rc == 0
    fail_msg: >-
      {{ software_python }} could not pack Joulegate: {{ software_bundle.stderr | default(software_bundle.msg) }}.
      Set software_python to a Python that has it.
    quiet: true
