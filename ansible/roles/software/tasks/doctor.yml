---
- name: Copy joulegate.toml
  ansible.builtin.copy:
    src: "{{ software_project }}/joulegate.toml"
    dest: /etc/joulegate/joulegate.toml
    mode: "0644"

- name: Wait for the tunnel to the remote board
  ansible.builtin.wait_for:
    port: "{{ remote_meter_port }}"
    timeout: 30
    msg: The tunnel is down; see `journalctl -u joulegate-tunnel` on {{ inventory_hostname }}.
  when: runner_board_host | length > 0 and not ansible_check_mode

- name: Run the doctor as a job would
  ansible.builtin.shell:
    chdir: /etc/joulegate
    cmd: |
      set -a
      for file in /etc/joulegate/*.env; do . "$file"; done
      exec runuser -u {{ runner_user }} -- /usr/local/bin/joulegate doctor --no-firmware \
        --rig {{ joulegate_rig | default('bench') | quote }}
  register: software_doctor
  changed_when: false
  failed_when: false
  when: not ansible_check_mode

- name: Show what the doctor found
  ansible.builtin.debug:
    msg: "{{ software_doctor.stdout_lines + software_doctor.stderr_lines }}"
  failed_when: software_doctor.rc != 0
  when: not ansible_check_mode
