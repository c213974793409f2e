import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from joulegate.cache import cached, digest
from joulegate.errors import RigFault


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JOULEGATE_CACHE", str(tmp_path))


def test_an_entry_is_made_once_and_never_seen_half_made():
    made = []

    def make(path):
        made.append(path.write_text("half"))
        time.sleep(0.1)
        path.write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        seen = set(pool.map(lambda _: cached("things", "key", make).read_text(), range(8)))
    assert (seen, len(made)) == ({"whole"}, 1)


def test_a_full_disk_leaves_no_entry():
    def fill_the_disk(path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    with pytest.raises(RigFault, match="No space left"):
        cached("things", "key", fill_the_disk)
    assert cached("things", "key", lambda path: path.write_text("whole")).read_text() == "whole"


def test_parts_do_not_run_together():
    assert digest("ab", "c") != digest("a", "bc")
