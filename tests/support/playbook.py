"""Running the playbook as a user would, and watching its output for secrets."""

import json
import os
import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tests.support.runner_release import REGISTRATION_TOKEN, REMOVAL_TOKEN
from tests.support.system import PATH, REPO

WIFI = {
    "JOULEGATE_WIFI_SSID": "Café lab",
    "JOULEGATE_WIFI_PASSWORD": 'hunter2hunter "$HOME" `id` \\n 100% {{ x }} \'',
}
STALE_TOKEN = "ASTALETOKEN3K8"
METER_TOKEN = "ametertoken-0123456789"
SECRETS = ["hunter2hunter", REGISTRATION_TOKEN, REMOVAL_TOKEN, STALE_TOKEN, METER_TOKEN]


class Played(NamedTuple):
    status: int
    output: str

    @property
    def changed(self):
        return sum(map(int, re.findall(r"ok=\d+ +changed=(\d+)", self.output)))

    @property
    def failures(self):
        found = re.findall(r"^(?:fatal|failed): .*?^}", self.output, re.M | re.S)
        return "\n".join(found) or self.output[-3000:]

    def assert_passed(self):
        assert self.status == 0, self.failures
        return self

    def assert_failed(self, *causes):
        assert self.status == 2, self.failures
        for cause in causes:
            assert cause in self.failures, self.failures
        return self


def runner_settings(github):
    return {
        "runner_repository": "team/product",
        "runner_labels": ["joulegate-bench"],
        "runner_server_url": github.url,
        "runner_release_url": f"{github.url}/releases/latest",
    }


def play(groups, *options, **secrets):
    """Run it at its most talkative. `groups` is {group: {host: variables}}."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/hosts.json", "w") as hosts:  # noqa: PTH123
        inventory = {name: {"hosts": each} for name, each in groups.items()}
        json.dump(
            {
                "all": {"vars": {"software_python": sys.executable, "ansible_ssh_use_tty": False}},
                **inventory,
            },
            hosts,
        )
        hosts.flush()
        ours = {k: v for k, v in os.environ.items() if not k.startswith(("JOULEGATE_", "ANSIBLE_"))}
        done = subprocess.run(
            ["ansible-playbook", "-vvv", "--diff", "-i", hosts.name, "ansible/site.yml", *options],
            cwd=REPO,
            env={**ours, "PATH": PATH, "LC_ALL": "C.UTF-8", "ANSIBLE_HOME": f"{folder}/home"}
            | {"ANSIBLE_NOCOLOR": "1", "JOULEGATE_CACHE": folder, **secrets},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    assert not [secret for secret in SECRETS if secret in done.stdout]
    return Played(done.returncode, done.stdout)
