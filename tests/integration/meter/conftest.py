from contextlib import ExitStack, closing

import pytest

from joulegate import plugins
from joulegate.meter.token import TOKEN_VARIABLE
from tests.support.i2c import TOKEN, StandInBus, preload_environ


@pytest.fixture
def bus(tmp_path, monkeypatch):
    for name, value in (preload_environ() | {TOKEN_VARIABLE: TOKEN}).items():
        monkeypatch.setenv(name, value)
    return StandInBus(tmp_path / "i2c")


@pytest.fixture
def opened(bus):
    """Opens a meter, by default the one on `bus`. It forgives the gaps that a busy host makes."""
    with ExitStack() as stack:

        def opened(**settings):
            defaults = {"max_gap_error": "90%"}
            if not settings.keys() & {"url", "port"}:
                defaults["bus"] = str(bus.path)
            table = plugins.find("meters", settings.get("kind", "ina219"))
            return stack.enter_context(closing(table(**defaults | settings).open()))

        yield opened
