---
# Copy this to inventory.yml. It holds no secret: tokens and passwords come from the environment.
# Each role's defaults/main.yml lists the other settings.

# 64-bit hosts that take jobs from GitHub.
runners:
  hosts:
    orangepi:
      ansible_host: orangepizero3.local
      ansible_user: root
      runner_repository: OWNER/REPOSITORY
      runner_labels: [joulegate-bench] # the rig's `runs_on` in joulegate.toml
      joulegate_rig: bench
      board_meter: ina219 # the rig's `meter.kind`: or ina226, ina228 or ppk2

# Hosts, 32-bit ones too, that lend their ESP32 and meter to another machine through SSH.
remote_boards:
  hosts: {}
  #  orangepi-pc:
  #    ansible_host: orangepipc.local
  #    ansible_user: root
  #    remote_ssh_keys: ["ssh-ed25519 AAAA... laptop"]
