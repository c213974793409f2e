"""The one comment on a pull request.

A pull request's run and its branch's run end at different times, and only the second has the rigs.
So the comment has sections, and each run replaces its own.
"""

import re
from typing import Any, NamedTuple

from joulegate.github.api import Api
from joulegate.github.job import Job

LIMIT_CHARACTERS = 65_536
_SECTIONS = ("looser", "rigs", "virtual")
_MARK = "<!-- joulegate -->"
_AUTHOR = "github-actions[bot]"
_TOO_LONG = "Too long for a comment: see the run's summary."


class Pull(NamedTuple):
    number: int
    base: str
    commit: str
    """The one that this run measured."""


def find_pull(api: Api, job: Job) -> Pull | None:
    if job.event_name == "pull_request":
        pull = job.event["pull_request"]
        return Pull(pull["number"], pull["base"]["ref"], pull["head"]["sha"])
    pull = open_pull(api, job, job.branch)
    return Pull(pull["number"], pull["base"]["ref"], job.commit) if pull else None


def open_pull(api: Api, job: Job, branch: str) -> dict[str, Any] | None:
    owner = job.repository.partition("/")[0]
    return next(api.each("pulls", state="open", head=f"{owner}:{branch}"), None)


def update_comment(api: Api, pull: Pull, sections: dict[str, str]) -> None:
    """Replace the given sections; an empty one is dropped."""
    if api.call("GET", f"pulls/{pull.number}")["head"]["sha"] != pull.commit:
        return  # a newer commit's run speaks for the pull request
    ours = [
        comment
        for comment in api.each(f"issues/{pull.number}/comments")
        if (comment["user"] or {}).get("login") == _AUTHOR and comment["body"].startswith(_MARK)
    ]
    kept = {name: text for comment in ours for name, text in _split(comment["body"]).items()}
    body = _join(kept | sections)
    if not ours:
        api.call("POST", f"issues/{pull.number}/comments", body=body)
    elif body != ours[0]["body"]:
        api.call("PATCH", f"issues/comments/{ours[0]['id']}", body=body)
    for twin in ours[1:]:  # two runs once wrote the first comment at the same moment
        api.call("DELETE", f"issues/comments/{twin['id']}")


def _split(body: str) -> dict[str, str]:
    _, *parts = re.split(rf"(?m)^<!-- joulegate ({'|'.join(_SECTIONS)}) -->\r?$", body)
    return {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}


def _join(sections: dict[str, str]) -> str:
    parts = [
        # A device's log, quoted as it came, must not start a section.
        f"<!-- joulegate {name} -->\n{text.replace('<!-- joulegate', '<!--  joulegate')}"
        for name in _SECTIONS
        if (text := sections.get(name, "").strip())
    ]
    body = "\n\n".join([_MARK, *parts])
    if len(body.encode()) <= LIMIT_CHARACTERS:
        return body
    return _join(sections | {max(sections, key=lambda name: len(sections[name])): _TOO_LONG})
