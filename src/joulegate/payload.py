"""The body that is served: the user's file, or Faker JSON of an exact size."""

import json
from pathlib import Path

from joulegate.cache import cached, digest
from joulegate.config.project import Project
from joulegate.config.settings import PAYLOAD_LIMIT_BYTES
from joulegate.errors import UsageError
from joulegate.files import read_bytes

DEFAULT_BYTES = 512


def project_payload(project: Project) -> bytes:
    path = project.settings.matrix.payload
    if path is None:
        return fake_json(DEFAULT_BYTES)
    if not (payload := read_bytes(path, PAYLOAD_LIMIT_BYTES)):
        raise UsageError(f"{path}: the payload is empty")
    return payload


def fake_json(size: int) -> bytes:
    """Sensor readings, the same on every machine. Cached, since Faker is slow to import."""
    key = digest(Path(__file__).read_bytes(), str(size))
    return cached("payloads", key, lambda path: path.write_bytes(_generate(size))).read_bytes()


def _generate(size: int) -> bytes:
    from faker import Faker

    # Only Faker's plain numbers are used: its word lists change from one release to the next.
    fake = Faker(providers=["faker.providers.misc"])
    fake.seed_instance(0)
    readings = []
    room = size - len("[]") + len(",")
    while True:
        reading = {
            "id": fake.uuid4(),
            "mv": fake.random_int(3000, 4200),
            "c": fake.random_int(5, 40),
        }
        text = json.dumps(reading, separators=(",", ":"))
        if (room := room - len(text) - len(",")) < 0:
            break
        readings.append(text)
    # JSON allows white space after the value. One byte has room only for a digit.
    return (f"[{','.join(readings)}]" if size > 1 else "0").ljust(size).encode()
