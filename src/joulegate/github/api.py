"""GitHub's REST API, for one repository."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import urlencode

from joulegate.errors import JoulegateError
from joulegate.github.job import variable
from joulegate.text import printable
from joulegate.verdict import Verdict

_PAGE_SIZE = 100
_TIMEOUT_S = 30
_PAUSES_S = (1, 5, 20)


class GitHubError(JoulegateError):
    """GitHub refused or could not be reached. It says nothing about the firmware."""

    exit_code = Verdict.RIG_FAULT.exit_code

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(printable(message))
        self.status = status

    @property
    def forbidden(self) -> bool:
        return self.status == http.client.FORBIDDEN


class Api:
    def __init__(self) -> None:
        self._base = f"{variable('GITHUB_API_URL')}/repos/{variable('GITHUB_REPOSITORY')}"
        self._token = variable("GITHUB_TOKEN")
        self._seen: dict[str, tuple[str, bytes]] = {}
        """Each GET's ETag and answer. One that has not changed is outside the rate limit."""

    def call(self, method: str, path: str, **body: object) -> Any:
        """A passing fault is tried again, except after a POST, which may have taken effect."""
        for pause_s in () if method == "POST" else _PAUSES_S:
            try:
                return self._once(method, path, body)
            except GitHubError as error:
                if error.status and error.status < http.client.INTERNAL_SERVER_ERROR:
                    raise
                time.sleep(pause_s)
        return self._once(method, path, body)

    def each(self, path: str, inside: str = "", **query: str) -> Iterator[dict[str, Any]]:
        """Every item of a list, page by page. Some lists come `inside` an object."""
        for page in count(1):
            asked = urlencode({**query, "per_page": _PAGE_SIZE, "page": page})
            answer = self.call("GET", f"{path}?{asked}")
            items = answer[inside] if inside else answer
            yield from items
            if len(items) < _PAGE_SIZE:
                return

    def _once(self, method: str, path: str, body: dict[str, object]) -> Any:
        request = urllib.request.Request(
            f"{self._base}/{path}",
            json.dumps(body).encode() if body else None,
            {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
            method=method,
        )
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        if method == "GET" and path in self._seen:
            request.add_header("If-None-Match", self._seen[path][0])
        try:
            with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as answer:
                content = answer.read()
            parsed = json.loads(content or "null")
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(500).decode(errors="replace")
            if error.code == http.client.NOT_MODIFIED:
                return json.loads(self._seen[path][1])
            message = f"GitHub answered {method} {path} with {error.code}: {said}"
            raise GitHubError(message, error.code) from error
        except (OSError, http.client.HTTPException, ValueError, RecursionError) as error:
            raise GitHubError(f"GitHub did not answer {method} {path}: {error}") from error
        if method == "GET" and (etag := answer.headers["ETag"]):
            self._seen[path] = etag, content
        return parsed
