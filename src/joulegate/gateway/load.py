"""A round of load from ApacheBench (`ab`).

It makes a new SSL object for each request and gives it no session, so it cannot resume. Its count
of complete requests includes the failed ones, so only a round with no failure gives a figure.
"""

import os
import re
import tempfile
from contextlib import ExitStack

from joulegate.errors import Crash, RigFault
from joulegate.gateway import programs
from joulegate.gateway.target import TIMEOUT_S, Target

FEWEST_A_CLIENT = 20
"""As a round ends each client may shake hands once in vain. This keeps that under 5%."""
LONGEST_ROUND_S = 600


def cores() -> int:
    return len(os.sched_getaffinity(0))


def run_round(target: Target, body_bytes: int, clients: int, a_client: int) -> float:
    """The seconds for `a_client` requests a client. A good body is `body_bytes` long as sent."""
    # ab has one thread, and a handshake can cost it more than it costs the server.
    processes = max(n for n in range(1, cores() + 1) if clients % n == 0)
    each = a_client * clients // processes
    # -t resets the number of requests, so -n comes after it.
    command = [programs.find("ab"), "-q", "-r", f"-s{TIMEOUT_S}", f"-t{LONGEST_ROUND_S}"]
    command += [f"-n{each}", f"-c{clients // processes}", *(f"-H{h}" for h in target.headers)]
    if target.suite:
        command += ["-fTLS1.2", f"-Z{target.suite}"]
    with ExitStack() as opened:
        outputs = [opened.enter_context(tempfile.TemporaryFile()) for _ in range(processes)]
        for process in [
            opened.enter_context(programs.running([*command, target.url], output))
            for output in outputs
        ]:
            process.wait()
        seconds = []
        for output in outputs:
            output.seek(0)
            report = output.read().decode(errors="replace")
            seconds.append(seconds_taken(report, each, body_bytes, target.suite))
    return max(seconds)


def seconds_taken(report: str, requests: int, body_bytes: int, suite: str | None) -> float:
    """From ab's report, if every request in it was answered in full over the intended suite."""
    said = dict(re.findall(r"^([A-Z][\w /-]+): +(\S+)", report, re.MULTILINE))
    if "Requests per second" not in said:
        last_words = " ".join(report.strip().splitlines()[-2:]).rpartition("...")[2]
        raise RigFault(f"ab gave up: {last_words}")
    counts = {
        "refused, cut short or of the wrong length": int(said["Failed requests"]),
        "with a status other than 2xx": int(said.get("Non-2xx responses", 0)),
        "not sent": int(said.get("Write errors", 0)),
        "with a TLS error": len(re.findall(r"SSL \w+ failed", report)),
        f"not done in {LONGEST_ROUND_S} s": requests - int(said["Complete requests"]),
    }
    if failures := ", ".join(f"{n:,} {how}" for how, n in counts.items() if n):
        raise Crash(f"requests failed under load; of {requests:,}: {failures}")
    # ab takes the first answer's length for the right one, even if that answer is empty.
    received = int(said["HTML transferred"])
    if (int(said["Document Length"]), received) != (body_bytes, requests * body_bytes):
        raise Crash(
            f"requests failed under load; {requests:,} bodies of {body_bytes:,} bytes came to"
            f" {received:,} bytes"
        )
    negotiated = said.get("SSL/TLS Protocol", "no TLS")
    if suite and not negotiated.startswith(f"TLSv1.2,{suite},"):
        raise Crash(f"ab negotiated {negotiated}, not TLSv1.2 with {suite}")
    return requests / float(said["Requests per second"])
