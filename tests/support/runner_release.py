"""A stand-in for the releases of GitHub's runner, and for the service that it registers with."""

import hashlib
import io
import subprocess
import tarfile
from pathlib import Path

from tests.support.loopback import Loopback

RUNNER = Path(__file__).with_name("stand_in_runner")
REGISTRATION_TOKEN = "AREGISTRATIONTOKEN7Q2"
REMOVAL_TOKEN = "AREMOVALTOKEN5X9"


class RunnerService(Loopback):
    def __init__(self):
        super().__init__()
        self.runners = {}
        self.process_lists = []
        """What `ps` showed whenever config.sh was at work."""
        self.publish("2.336.0")

    def publish(self, version, sha256=None):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            for entry in RUNNER.iterdir():
                tar.add(entry, f"./{entry.name}", filter=_as_on_a_build_machine)
            member = tarfile.TarInfo(f"./bin/version-{version}")
            tar.addfile(member)
        self.version, self.archive = version, archive.getvalue()
        self.sha256 = sha256 or hashlib.sha256(self.archive).hexdigest()

    def answer(self, request):
        if request.path == "/releases/latest":
            return 200, self._release()
        if request.path.startswith("/download/"):
            return 200, self.archive
        ps = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, check=True)
        self.process_lists.append(ps.stdout.decode(errors="replace"))
        removing = request.body["runner_event"] == "remove"
        if (
            request.authorization
            != f"RemoteAuth {REMOVAL_TOKEN if removing else REGISTRATION_TOKEN}"
        ):
            # The real one does not repeat the token. This is the worst that could happen.
            return 404, {"message": f"Not Found: {request.authorization}"}
        if removing:
            del self.runners[request.body["name"]]
        elif request.body["name"] in self.runners and not request.body["replace"]:
            return 409, {"message": "A runner exists with the same name"}
        else:
            self.runners[request.body["name"]] = request.body
        return 200, {}

    def _release(self):
        sums = {"linux-arm": "0" * 64, "linux-arm64": self.sha256, "linux-x64": self.sha256}
        names = {each: f"actions-runner-{each}-{self.version}.tar.gz" for each in sums}
        return {
            "tag_name": f"v{self.version}",
            "body": "\r\n".join(
                f"- {names[each]} <!-- BEGIN SHA {each} -->{sha256}<!-- END SHA {each} -->"
                for each, sha256 in sums.items()
            ),
            "assets": [
                {"name": name, "browser_download_url": f"{self.url}/download/{name}"}
                for name in names.values()
            ],
        }


def _as_on_a_build_machine(member):
    member.uid = member.gid = 1001
    member.uname = member.gname = "runner"
    member.mode = 0o777
    return member
