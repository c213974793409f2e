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

# Hosts, 32-bit ones too, that lend their ESP32 and INA219 to another machine through SSH.
remote_boards:
  hosts: {}
  #  orangepi-pc:
  #    ansible_host: orangepipc.local
  #    ansible_user: root
  #    remote_ssh_keys: ["ssh-ed25519 AAAA... laptop"]
