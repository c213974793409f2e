import pytest

from tests.support.history import History


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "my projéct")
