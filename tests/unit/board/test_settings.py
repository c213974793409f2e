import os

import pytest

from joulegate.device import wifi
from joulegate.errors import RigFault, UsageError
from joulegate.workloads.boot import join_fault


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"port": "ttyUSB0"}, "give a device such as"),
        ({"port": "/dev/ttyUSB*"}, "give a device such as"),
        ({"port": "socket://127.0.0.1:4000"}, "give a device such as"),
        ({"port": "rfc2217://127.0.0.1"}, "give a device such as"),
        ({"port": "rfc2217://127.0.0.1:4000"}, "needs the meter's `url`"),
        ({"power_cycle": "uhubctl -a cycle"}, "power_cycle: .*list"),
        ({"attempts": 0}, "attempts"),
        ({"deadline": 5}, r"did you mean deadline_s\?"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named_with_its_line(project, settings, message):
    project.rig |= settings
    with pytest.raises(UsageError, match=rf"joulegate.toml:\d+: .*{message}"):
        project.load()


@pytest.mark.parametrize(
    ("variable", "text", "message"),
    [
        (wifi.SSID_VARIABLE, "", "no Wi-Fi network is given"),
        (wifi.SSID_VARIABLE, "é" * 17, "limit of 32 bytes"),
        (wifi.PASSWORD_VARIABLE, "x" * 65, "limit of 64 bytes"),
        (wifi.PASSWORD_VARIABLE, "from a Windows file\r", "holds a line end"),
    ],
)
def test_bad_credentials_are_refused_and_not_quoted(project, monkeypatch, variable, text, message):
    monkeypatch.setenv(variable, text)
    with pytest.raises(RigFault, match=message) as raised:
        wifi.credentials()
    assert not text or text.strip() not in str(raised.value)


def test_credentials_are_bytes_that_no_traceback_shows(project, monkeypatch):
    monkeypatch.setitem(os.environb, wifi.SSID_VARIABLE.encode(), b"caf\xe9")  # not UTF-8
    assert wifi.credentials()[0] == b"caf\xe9"
    assert repr(wifi.credentials()) == "(<secret>, <secret>)"


@pytest.mark.parametrize(
    ("code", "words"),
    [(-201, "2.4 GHz"), (-15, "password was refused"), (-1000, "DHCP"), (-5, "reason 5")],
)
def test_a_failed_join_says_what_to_check(code, words):
    assert words in str(join_fault(code))
