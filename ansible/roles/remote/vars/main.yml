---
remote_login: joulegate-remote
remote_serial_port: 2217
remote_meter_port: 8219
remote_ports: ["{{ remote_serial_port }}", "{{ remote_meter_port }}"]
remote_serial_server: /usr/local/libexec/joulegate-remote/serial_server.py
remote_runners: >-
  {{ groups.runners | default([]) | map('extract', hostvars) | selectattr('runner_board_host', 'defined')
     | selectattr('runner_board_host', '==', inventory_hostname) | map(attribute='inventory_hostname') }}
