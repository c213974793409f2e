---
runner_user: joulegate
runner_home: /var/lib/joulegate
runner_folder: /opt/joulegate-runner
runner_scripts: /usr/local/libexec/joulegate-runner
runner_platforms: {arm64: linux-arm64, amd64: linux-x64}
runner_install:
  - "{{ runner_scripts }}/install_runner.py"
  - "{{ runner_release_url }}"
  - "{{ runner_platforms[system_architecture.stdout] }}"
  - "{{ runner_folder }}"
runner_registration:
  - --url
  - "{{ runner_server_url }}/{{ runner_repository }}"
  - --name
  - "{{ runner_name }}"
  - --labels
  - "{{ runner_labels | join(',') }}"

# From what check.yml found on the host.
runner_registered: "{{ runner_files.results[0].stat.exists }}"
runner_has_wifi: "{{ runner_files.results[1].stat.exists }}"
runner_must_register: >-
  {{ not runner_registered
     or runner_files.results[2].stat.checksum | default('') != runner_registration | join(' ') | hash('sha1') }}
