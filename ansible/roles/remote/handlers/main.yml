---
- name: Reload sshd
  ansible.builtin.systemd_service:
    name: ssh.service
    state: reloaded
