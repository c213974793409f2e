import hashlib
import json

import pytest

from joulegate.payload import fake_json


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JOULEGATE_CACHE", str(tmp_path))


def test_the_body_is_the_same_on_every_machine():
    assert hashlib.sha256(fake_json(512)).hexdigest()[:16] == "c9766501812242c0"


def test_a_body_is_json_of_exactly_its_size():
    for size in [*range(1, 140), 512, 16384]:
        body = fake_json(size)
        assert len(body) == size
        json.loads(body)
    assert len(json.loads(fake_json(512))) == 8
