---
- name: Install the runner's packages
  ansible.builtin.import_role: {name: system, tasks_from: packages}
  vars:
    system_packages: [git, libkrb5-3, openssh-client, procps, "libicu[0-9][0-9]"]

- name: Make the runner's user
  ansible.builtin.user:
    name: "{{ runner_user }}"
    system: true
    home: "{{ runner_home }}"
    shell: /usr/sbin/nologin
    groups: "{{ [] if runner_board_host else ['dialout', 'i2c'] }}"

# The runner writes its credentials and logs here. The sticky bit stops it, and so any job, from
# replacing what root owns: the programs, and the two files that name the hook and its shell.
- name: Make the runner's folder
  ansible.builtin.file:
    path: "{{ runner_folder }}"
    state: directory
    owner: root
    group: "{{ runner_user }}"
    mode: "1770"

- name: Install the hooks and the installer
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ runner_scripts }}/"
    mode: "0755"
    directory_mode: "0755"
  loop: [install_runner.py, job-completed.sh, job-started.sh]

- name: Set the hooks and the path
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: "{{ runner_folder }}/.{{ item }}"
    owner: root
    group: root
    mode: "0644"
  loop: [env, path]
  register: runner_environment

- name: Store the ESP32's network
  ansible.builtin.import_role: {name: system, tasks_from: secrets}
  vars:
    system_secrets_name: wifi
    system_secrets:
      JOULEGATE_WIFI_SSID: "{{ runner_wifi_ssid }}"
      JOULEGATE_WIFI_PASSWORD: "{{ runner_wifi_password }}"
  when: runner_wifi_ssid | length > 0

- name: Download the runner, and check it against its published SHA-256
  ansible.builtin.command:
    argv: "{{ runner_install }}"
  register: runner_installed
  changed_when: runner_installed.stdout is search('^installed')

- name: Register the runner
  when: runner_must_register
  block:
    - name: Forget the old registration, which config.sh will not overwrite
      ansible.builtin.import_tasks: config.yml
      vars:
        runner_arguments: [remove, --local]
      when: runner_registered

    # It cannot update itself, since root owns its programs. A timer does that.
    - name: Tell GitHub
      ansible.builtin.import_tasks: config.yml
      vars:
        runner_arguments: "{{ runner_registration + ['--unattended', '--replace', '--disableupdate'] }}"

    - name: Note what GitHub was told
      ansible.builtin.copy:
        content: "{{ runner_registration | join(' ') }}"
        dest: /etc/joulegate/registration
        mode: "0644"

- name: Reach the remote board
  ansible.builtin.include_tasks: tunnel.yml
  when: runner_board_host | length > 0

- name: Run the runner
  ansible.builtin.import_role: {name: system, tasks_from: unit}
  vars:
    system_unit: joulegate-runner.service
    system_restart: "{{ runner_must_register or runner_environment is changed or system_secrets_changed | default(false) }}"

- name: Write joulegate-runner-update.service
  ansible.builtin.template:
    src: joulegate-runner-update.service.j2
    dest: /etc/systemd/system/joulegate-runner-update.service
    mode: "0644"

- name: Update the runner daily
  ansible.builtin.import_role: {name: system, tasks_from: unit}
  vars:
    system_unit: joulegate-runner-update.timer
