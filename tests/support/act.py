"""Runs a workflow's job under `act`, on this host, with stand-ins for GitHub's own actions."""

import json
import os
import re
import subprocess

from tests.support.environment import new_environment
from tests.support.github_api import REPOSITORY, TOKEN
from tests.support.system import PATH

# Artifacts are folders in $ARTIFACTS. act checks the repository out by itself.
_SCRIPTS = {
    "checkout": "true",
    "upload-artifact": 'mkdir -p "$ARTIFACTS/$NAME" && cp -r $WHERE/. "$ARTIFACTS/$NAME"',
    "download-artifact": (
        'for each in "$ARTIFACTS"/$NAME; do [ ! -e "$each" ] || cp -rT "$each" "$WHERE"; done'
    ),
}


def _stand_ins(project, folder):
    text = "".join(path.read_text() for path in project.glob(".github/workflows/*"))
    for name, script in _SCRIPTS.items():
        step = {"shell": "bash", "run": script}
        step["env"] = {
            "NAME": "${{ inputs.name || inputs.pattern }}",
            "WHERE": "${{ inputs.path }}",
        }
        inputs = {each: {"description": each} for each in ("name", "pattern", "path")}
        action = {"name": name, "inputs": inputs, "runs": {"using": "composite", "steps": [step]}}
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "action.yml").write_text(json.dumps(action))
        pinned = re.search(rf"actions/{name}@[0-9a-f]{{40}}", text)[0]
        yield f"--local-repository={pinned}={folder / name}"


def act(project, api, event, workflow, job, *options, **variables):
    """Artifacts land in `artifacts`, beside the project. The output has both streams."""
    scratch = project.parent
    if not (environment := scratch / "act/tool_cache/joulegate").exists():
        new_environment(environment)  # so that the job's pip finds its pins met
    variables |= {
        "ARTIFACTS": scratch / "artifacts",
        "GITHUB_API_URL": api.url,
        "GITHUB_REPOSITORY": REPOSITORY,
    }
    command = [
        *("act", event, f"--workflows=.github/workflows/{workflow}", f"--job={job}"),
        "--platform=ubuntu-24.04=-self-hosted",
        "--container-daemon-socket=-",
        "--no-cache-server",
        "--cache-server-addr=127.0.0.1",
        "--artifact-server-addr=127.0.0.1",
        "--action-offline-mode",
        "--use-new-action-cache",
        f"--action-cache-path={scratch / 'act'}",
        f"--secret=GITHUB_TOKEN={TOKEN}",
        *_stand_ins(project, scratch / "actions"),
        *(f"--env={name}={value}" for name, value in variables.items()),
        *options,
    ]
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "GITHUB_"))}
    return subprocess.run(
        command,
        cwd=project,
        env=ours
        | {"PATH": PATH, "ACT_DISABLE_VERSION_CHECK": "1", "XDG_CONFIG_HOME": str(scratch)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
