---
# `absent` removes the services, the secrets and the user.
remote_state: present

# The public keys that may use the board. They get its two ports, and no shell. A runner that names
# this host in runner_board_host is added by itself.
remote_ssh_keys: []

# What the meter's clients must present. If it is empty, the host keeps the one that it has.
remote_meter_token: "{{ lookup('env', 'JOULEGATE_METER_TOKEN') | trim }}"

# The meters to serve, by name: KIND:BUS[,ADDRESS[,OHMS]] or ppk2:PORT[,VOLTS[,source]].
remote_meters:
  board: "{{ board_meter }}:{{ '/dev/joulegate-i2c,0x40,0.1' if board_has_i2c else '/dev/joulegate-ppk2,3.3' }}"
