---
# `absent` takes the runner off GitHub, and its service, files, secrets and user off the host.
runner_state: present

runner_repository: "" # OWNER/REPOSITORY
runner_name: "{{ inventory_hostname }}"
runner_labels: [] # the rig's `runs_on` in joulegate.toml

# From the repository's Settings > Actions > Runners; good for an hour. It is needed only to
# register, to change the three settings above, and (a removal token) to remove.
runner_token: "{{ lookup('env', 'JOULEGATE_RUNNER_TOKEN') | trim }}"

# The network that the ESP32 joins. If both are empty, the host keeps the ones that it has.
runner_wifi_ssid: "{{ lookup('env', 'JOULEGATE_WIFI_SSID') }}"
runner_wifi_password: "{{ lookup('env', 'JOULEGATE_WIFI_PASSWORD') }}"

# A host in remote_boards, if the ESP32 is plugged in there and not here.
runner_board_host: ""

runner_server_url: https://github.com
# To hold the runner at one version, end this in tags/v2.336.0. GitHub stops giving jobs to a
# runner that is 30 days behind.
runner_release_url: https://api.github.com/repos/actions/runner/releases/latest
