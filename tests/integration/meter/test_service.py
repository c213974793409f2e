"""`joulegate meter serve` on loopback, and its client."""

import json
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from joulegate.errors import RigFault, UsageError
from joulegate.meter.token import TOKEN_VARIABLE
from joulegate.meter.trace import ROW
from tests.integration.meter.test_local import current_ma
from tests.support.i2c import TOKEN, StandInBus, serving

CLIENT = """
import sys, time
from joulegate.meter.remote import RemoteMeter
RemoteMeter(sys.argv[1], "board", {}).start()
print(flush=True)
time.sleep(60)
"""


@pytest.fixture
def url(bus):
    with serving({"board": bus}) as (url, _):
        yield url


def request(url, method, path, body=None, token=TOKEN, **headers):
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=20)) as link:
        link.request(method, path, body, {"Authorization": f"Bearer {token}", **headers})
        response = link.getresponse()
        reply = response.read()
    is_json = response.headers["Content-Type"] == "application/json"
    return response.status, json.loads(reply) if is_json else reply


def pulse_mj(bus, meter):
    """The energy of a window that ends inside a pulse, so that a wrong time shows, and how far a
    pause of the host at the pulse's edge can have moved it."""
    bus.draw(100)
    meter.start()
    start_s = time.monotonic() + 0.02
    bus.draw(240, at_s=start_s + 0.2)
    time.sleep(0.55)
    trace = meter.stop()
    return trace.energy_mj(start_s, start_s + 0.5), trace.longest_gap_s * 5 * 140


def calmest_pulse_mj(bus, meter):
    return min((pulse_mj(bus, meter) for _ in range(3)), key=lambda found: found[1])


def test_a_clock_an_hour_ahead_gives_the_local_energy(bus, opened):
    with closing(opened()) as local:
        local_mj, local_slack_mj = calmest_pulse_mj(bus, local)
    with serving({"board": bus}, clock_offset_s=3600) as (url, _):
        ahead_s = request(url, "GET", "/clock")[1]["now_s"] - time.monotonic()
        remote = opened(url=url)
        remote_mj, remote_slack_mj = calmest_pulse_mj(bus, remote)
    assert ahead_s == pytest.approx(3600, abs=10)
    assert remote.identity == local.identity
    exact_mj = 0.2 * 100 * 4.965 + 0.3 * 240 * 4.916
    assert local_mj == pytest.approx(exact_mj, abs=0.002 * exact_mj + local_slack_mj)
    assert remote_mj == pytest.approx(exact_mj, abs=0.004 * exact_mj + remote_slack_mj)


def test_several_meters_each_with_the_clients_limits(bus, opened, tmp_path):
    server = StandInBus(tmp_path / "server", current_ma=1000, address=0x41)
    with serving({"board": bus, "server": server}) as (url, _):
        meters = [opened(url=url), opened(url=url, name="server", range_ma=2000)]
        for meter in meters:
            meter.start()
        start_s, end_s = time.monotonic(), time.monotonic() + 0.01
        time.sleep(0.02)
        currents_ma = [meter.stop().mean_current_ma(start_s, end_s) for meter in meters]
        assert currents_ma == pytest.approx([100, 1000])
        with pytest.raises(RigFault, match="did you mean server"):
            opened(url=url, name="sever")
        meters[0].start()
        bus.inject("reset")
        with pytest.raises(RigFault, match="was reset"):
            meters[0].stop()


def test_2_ma_is_a_fault_only_where_the_device_must_be_awake(bus, url, opened):
    bus.draw(2)
    for settings in ({}, {"url": url}):
        with closing(opened(**settings)) as meter:
            assert (meter.floor_a, meter.resolution_a) == pytest.approx((1.35e-3, 0.2e-3))
            meter.start(may_sleep=True)
            start_s = time.monotonic()
            time.sleep(0.05)
            assert meter.stop().mean_current_ma(start_s, start_s + 0.05) == pytest.approx(2)
            with pytest.raises(RigFault, match="too little for a running board"):
                current_ma(meter)


def test_samples_and_energy_by_hand(url):
    lease = "/leases/" + request(url, "POST", "/meters/board/lease", '{"holder": "me"}')[1]["id"]
    assert request(url, "GET", f"{lease}/energy")[0] == 409
    request(url, "POST", f"{lease}/start")
    time.sleep(0.5)
    request(url, "POST", f"{lease}/stop")
    rows = list(ROW.iter_unpack(request(url, "GET", f"{lease}/samples")[1]))
    assert rows[-1][2] / (rows[-1][0] - rows[0][0]) == pytest.approx(496.5, rel=0.001)
    clean = next(n for n in range(1, len(rows)) if rows[n][3] == rows[n - 1][3])
    start_s, end_s = rows[clean - 1][0], rows[clean][0]
    _, reply = request(url, "GET", f"{lease}/energy?start_s={start_s}&end_s={end_s}")
    assert reply["energy_mj"] == pytest.approx(496.5 * (end_s - start_s), rel=0.001)
    backwards = f"start_s={end_s}&end_s={start_s}"
    for query in (
        "start_s=soon",
        "start=1",
        "start_s=",
        "start_s=nan",
        "end_s=inf",
        "start_s=0",
        backwards,
    ):
        assert request(url, "GET", f"{lease}/energy?{query}")[0] == 400


def test_a_clients_mistake_is_no_fault_of_the_meter(url):
    lease = "/leases/" + request(url, "POST", "/meters/board/lease", '{"holder": "me"}')[1]["id"]
    assert request(url, "POST", f"{lease}/stop") == (409, {"error": "no capture has been started"})
    assert [request(url, "POST", f"{lease}/{verb}")[0] for verb in ("start", "stop", "stop")] == [
        200,
        200,
        409,
    ]
    for body in ("yes", "[]", '{"may_sleep": "no"}', '{"asleep": true}'):
        assert request(url, "POST", f"{lease}/start", body)[0] == 400
    assert request(url, "PATCH", lease)[0] == 404
    assert request(url, "GET", f"{lease}/samples")[0] == 200, "and it loses no capture"


def test_a_wrong_token_gets_nothing(url, opened, monkeypatch):
    assert request(url, "GET", "/clock", token="")[0] == 401
    monkeypatch.setenv(TOKEN_VARIABLE, "another-long-enough-token")
    with pytest.raises(RigFault, match="wrong token") as error:
        opened(url=url)
    assert "another" not in str(error.value)
    monkeypatch.delenv(TOKEN_VARIABLE)
    with pytest.raises(UsageError, match=f"set {TOKEN_VARIABLE}"):
        opened(url=url)


def test_bad_requests_are_refused_and_take_no_lease(url, opened):
    path = "/meters/board/lease"
    assert request(url, "POST", path, **{"Content-Length": "9000000000"})[0] == 413
    assert request(url, "POST", path, json.dumps({"holder": "x" * 2000}))[0] == 413
    assert request(url, "POST", path, **{"Content-Length": "-1"})[0] == 411
    assert request(url, "GET", path)[0] == 404
    assert request(url, "PUT", "/leases/0")[0] == 410
    for extra in (
        '"bus": "i2c"',
        '"min_ma": NaN',
        '"range_ma": []',
        '"holder": "a\\nb"',
        '"kind": 1',
        '"zero_ua": 1',
        "",
    ):
        assert request(url, "POST", path, f'{{"holder": "me", {extra}}}')[0] == 400
    assert request(url, "POST", path, "[]")[0] == 400
    with pytest.raises(UsageError, match="up to 3200 mA"):
        opened(url=url, range_ma=5000)
    assert opened(url=url).identity == {"meter": "INA219, 0.1 ohm, 80 mV"}


def test_the_service_and_local_runs_keep_each_other_out(url, opened):
    with closing(opened(url=url)), pytest.raises(RigFault, match="in use by process"):
        opened()
    with closing(opened()), pytest.raises(RigFault, match="in use by process"):
        opened(url=url)


def test_a_lease_lasts_while_its_client_lives_and_no_longer(bus, opened):
    with serving({"board": bus}, "--lease-s=1") as (url, _):
        with subprocess.Popen([sys.executable, "-c", CLIENT, url], stdout=subprocess.PIPE) as first:
            try:
                assert first.stdout.readline()
                time.sleep(1.3)
                with pytest.raises(RigFault, match=f"in use by process {first.pid} on"):
                    opened(url=url)
            finally:
                first.kill()
        deadline_s = time.monotonic() + 20
        while (status := request(url, "POST", "/meters/board/lease", '{"holder": ""}')[0]) == 409:
            assert time.monotonic() < deadline_s
            time.sleep(0.1)
        assert status == 200


def test_a_capture_past_the_limit_is_a_fault(bus, opened):
    with serving({"board": bus}, "--longest-capture-s=1") as (url, _):
        meter = opened(url=url)
        meter.start()
        time.sleep(1.3)
        with pytest.raises(RigFault, match="limit of 1 s"):
            meter.stop()


def test_a_service_lost_in_mid_capture_is_a_fault_and_frees_the_chip(bus, opened):
    with serving({"board": bus}) as (url, service):
        meter = opened(url=url)
        meter.start()
        service.kill()
        service.wait()
        with pytest.raises(RigFault, match="no proper answer from the meter service"):
            meter.stop()
    assert opened().identity == meter.identity
