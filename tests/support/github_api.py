"""A stand-in for GitHub's REST API, and a repository whose `origin` is a folder."""

import itertools
import json
import shutil
import subprocess

import pytest

from tests.support.loopback import Loopback
from tests.support.system import REPO

REPOSITORY, TOKEN, RUN_ID = "team/product", "ghs_standin", "77"
BOT = {"login": "github-actions[bot]"}


class GitHub(Loopback):
    def __init__(self):
        super().__init__()
        self.pulls, self.comments, self.dispatched = [], [], []
        self.statuses = {}
        """Each commit's, the newest first."""
        self.runs = {RUN_ID: []}
        """Each run's jobs."""
        self.read_only = self.cancelled = False
        self.failures = 0
        """How many of the next requests to answer with a server error."""
        self._ids = itertools.count(1)

    def add_pull(self, branch, commit, base="main", repository=REPOSITORY, **text):
        number = next(self._ids)
        head = {"ref": branch, "sha": commit, "repo": {"full_name": repository}}
        url = f"{self.url}/pull/{number}"
        pull = {"number": number, "head": head, "base": {"ref": base}, "html_url": url}
        self.pulls.append(pull | text)
        return self.pulls[-1]

    def add_comment(self, body, user=BOT):
        self.comments.append({"id": next(self._ids), "body": body, "user": user})
        return self.comments[-1]

    def add_job(self, name, status, conclusion=None, labels=(), run=RUN_ID, runner="a runner"):
        job = {"name": name, "status": status, "conclusion": conclusion, "labels": list(labels)}
        job["runner_name"] = None if status == "queued" else runner
        self.runs.setdefault(run, []).append(job)
        return job

    def answer(self, request):
        if self.failures:
            self.failures -= 1
            return 502, b"Bad Gateway"
        if request.authorization != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if self.read_only and request.method != "GET":
            return 403, {"message": "Resource not accessible by integration"}
        body, query = request.body or {}, request.query
        if len(body.get("body", "")) > 65_536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}

        def page(items):
            size = min(int(query.get("per_page", 30)), 100)
            return list(items)[size * (int(query.get("page", 1)) - 1) :][:size]

        def one(items, key, value):
            return next(each for each in items if each[key] == int(value))

        match request.method, *request.path.removeprefix(f"/repos/{REPOSITORY}/").split("/"):
            case "GET", "pulls":
                return 200, page(
                    p for p in self.pulls if f"team:{p['head']['ref']}" == query["head"]
                )
            case "POST", "pulls":
                return 201, self.add_pull(body.pop("head"), "", **body)
            case "GET" | "PATCH", "pulls", number:
                one(self.pulls, "number", number).update(body)
                return 200, one(self.pulls, "number", number)
            case "GET", "issues", _, "comments":
                return 200, page(self.comments)
            case "POST", "issues", _, "comments":
                return 201, self.add_comment(body["body"])
            case "PATCH", "issues", "comments", number:
                return 200, one(self.comments, "id", number).update(body)
            case "DELETE", "issues", "comments", number:
                self.comments.remove(one(self.comments, "id", number))
                return 204, b""
            case "GET", "commits", commit, "statuses":
                return 200, page(self.statuses.get(commit, []))
            case "POST", "statuses", commit:
                self.statuses.setdefault(commit, []).insert(0, body)
                return 201, body
            case "GET", "actions", "runs":
                runs = [{"id": run} for run in self.runs if query["status"] == "in_progress"]
                return 200, {"workflow_runs": page(runs)}
            case "GET", "actions", "runs", run, "jobs":
                return 200, {"jobs": page(self.runs.get(run, []))}
            case "POST", "actions", "runs", _, "cancel":
                self.cancelled = True
                return 202, {}
            case "POST", "actions", "workflows", workflow, "dispatches":
                self.dispatched.append((workflow, body["ref"]))
                return 204, b""
        return 404, {"message": "Not Found"}


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *author, "-c", "commit.gpgsign=false", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def copy_repository(folder):
    """This repository's files, as they would be pushed."""
    names = git(REPO, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    for name in filter(lambda name: (REPO / name).is_file(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, folder / name)
    return folder


def publish(folder):
    """Commit a folder as `main`, push it to a bare repository beside it, and return that."""
    origin = folder.with_name("origin.git")
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Start")
    git(folder, "clone", "--bare", ".", origin)
    git(folder, "remote", "add", "origin", origin.as_uri())
    return origin


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The API, and the variables of a job for a push to main."""
    with GitHub() as service:
        variables = {
            "API_URL": service.url,
            "SERVER_URL": service.url,
            "TOKEN": TOKEN,
            "REPOSITORY": REPOSITORY,
            "RUN_ID": RUN_ID,
            "SHA": "c0ffee",
            "REF": "refs/heads/main",
            "REF_NAME": "main",
            "REF_TYPE": "branch",
            "EVENT_NAME": "push",
            "EVENT_PATH": tmp_path / "event.json",
            "OUTPUT": tmp_path / "output",
            "STEP_SUMMARY": tmp_path / "summary",
        }
        for name, value in variables.items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        monkeypatch.delenv("JOULEGATE_MORE_CHECKS", raising=False)
        variables["EVENT_PATH"].write_text(json.dumps({"repository": {"default_branch": "main"}}))
        yield service
