"""A small JSON-over-HTTP server on loopback, for the stand-ins for GitHub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    authorization: str
    body: object


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command,
            url.path,
            dict(parse_qsl(url.query)),
            self.headers.get("Authorization", ""),
            json.loads(sent) if sent else None,
        )
        self.server.requests.append(request)
        status, answer, *headers = self.server.answer(request)
        if not isinstance(answer, bytes):
            answer = json.dumps(answer).encode()
        if (self.command, status) == ("GET", 200):
            etag = f'W/"{hashlib.sha256(answer).hexdigest()}"'
            headers.append(("ETag", etag))
            if self.headers["If-None-Match"] == etag:
                status, answer = 304, b""
        self.server.charged += status != 304
        self.send_response(status)
        for header in [*headers, ("Content-Length", len(answer))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    """Subclasses give `answer(request)`, which returns a status, a body and any headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.charged = 0
        """How many of them GitHub would count against its rate limit."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
