"""git, with the job's token. The checkout keeps no credentials, so the suite never has them."""

import base64
import os
from pathlib import Path

from joulegate.errors import RigFault
from joulegate.github.api import GitHubError
from joulegate.github.job import variable
from joulegate.programs import output_of

_TIMEOUT_S = 600


def git(folder: Path, *arguments: str | Path) -> str:
    login = base64.b64encode(f"x-access-token:{variable('GITHUB_TOKEN')}".encode()).decode()
    settings = {
        f"http.{variable('GITHUB_SERVER_URL')}/.extraheader": f"Authorization: basic {login}",
        "user.name": "github-actions[bot]",
        "user.email": "41898282+github-actions[bot]@users.noreply.github.com",
    }
    environment = {**os.environ, "GIT_CONFIG_COUNT": str(len(settings))}
    for index, (name, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
    try:
        return output_of(["git", *arguments], folder, _TIMEOUT_S, environment=environment)
    except RigFault as error:
        raise GitHubError(f"git {arguments[0]} failed: {error}") from error


def fetch(folder: Path, branch: str) -> str:
    """Bring the tip of a branch, and return its commit."""
    shallow = git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    git(folder, "fetch", *["--depth=1"] * shallow, "origin", f"refs/heads/{branch}")
    return git(folder, "rev-parse", "FETCH_HEAD").strip()


def text_at(folder: Path, commit: str, path: Path) -> str | None:
    """A file of the checkout as it is in another commit; None if it is not there."""
    listed = git(folder, "ls-tree", commit, "--", path).split()
    return git(folder, "cat-file", "blob", listed[2]).removeprefix("\ufeff") if listed else None
