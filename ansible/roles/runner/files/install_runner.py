#!/usr/bin/python3
"""Install or update GitHub's runner: install_runner.py RELEASE_URL PLATFORM FOLDER.

The runner can update itself, but only if its user may write its programs, and then any job could
replace the program that calls the job-started hook. So root installs them, with this script.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

SERVICE = "joulegate-runner.service"
STAMP = Path("bin", "joulegate-installed")
TIMEOUT_S = 60


def find_archive(release_url: str, platform: str) -> tuple[str, str]:
    """The address of the platform's archive, and the SHA-256 that the release's text gives it."""
    with urllib.request.urlopen(release_url, timeout=TIMEOUT_S) as answer:
        release = json.load(answer)
    name = f"actions-runner-{platform}-{release['tag_name'].removeprefix('v')}.tar.gz"
    urls = [asset["browser_download_url"] for asset in release["assets"] if asset["name"] == name]
    published = re.search(rf"<!-- BEGIN SHA {platform} -->([0-9a-f]{{64}})<!--", release["body"])
    if not urls or not published:
        sys.exit(f"{release_url} has no {name} with a SHA-256")
    return urls[0], published[1]


def download(url: str, sha256: str, into: Path) -> None:
    with tempfile.TemporaryFile(dir=into.parent, buffering=0) as archive:
        with urllib.request.urlopen(url, timeout=TIMEOUT_S) as answer:
            shutil.copyfileobj(answer, archive)
        archive.seek(0)
        if (actual := hashlib.file_digest(archive, "sha256").hexdigest()) != sha256:
            sys.exit(f"wrong checksum: {url} has SHA-256 {actual}, but its release says {sha256}")
        into.mkdir()
        tar = ["tar", "-xz", "--no-same-owner", "--no-same-permissions", "-C", str(into)]
        archive.seek(0)
        subprocess.run(tar, stdin=archive, umask=0o022, check=True)
    (into / STAMP).write_text(sha256)


def wait_until_idle(folder: Path) -> None:
    worker = ["pgrep", "--full", f"^{folder}/bin/Runner.Worker"]
    while subprocess.run(worker, stdout=subprocess.DEVNULL, check=False).returncode == 0:
        time.sleep(10)


def swap(new: Path, folder: Path, old: Path) -> None:
    """Only renames, which follow no link that a job may have left in the folder."""
    old.mkdir()
    # The stamp is in bin/, so that goes last, and an interrupted update is done again.
    for entry in sorted(new.iterdir(), key=lambda entry: entry.name == "bin"):
        place = folder / entry.name
        if place.exists() or place.is_symlink():
            place.rename(old / entry.name)
        entry.rename(place)


def main(release_url: str, platform: str, folder: Path) -> None:
    url, sha256 = find_archive(release_url, platform)
    if (folder / STAMP).exists() and (folder / STAMP).read_text() == sha256:
        print("up to date")
        return
    wait_until_idle(folder)  # a download would disturb a measurement
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        download(url, sha256, Path(scratch, "new"))
        wait_until_idle(folder)
        enabled = ["systemctl", "--quiet", "is-enabled", SERVICE]
        in_service = subprocess.run(enabled, capture_output=True, check=False).returncode == 0
        if in_service:
            subprocess.run(["systemctl", "stop", SERVICE], check=True)
        swap(Path(scratch, "new"), folder, Path(scratch, "old"))
        if in_service:
            subprocess.run(["systemctl", "start", SERVICE], check=True)
    print(f"installed {url}")


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot install the runner: {error}")
