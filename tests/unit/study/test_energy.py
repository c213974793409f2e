import pytest

from joulegate.config.battery import Battery
from joulegate.config.settings import BODY_LIMIT_BYTES, TEST_KEYS
from joulegate.errors import RigFault
from joulegate.report.study import study_markdown
from joulegate.study.energy_analysis import analyse
from joulegate.study.energy_costs import SMALL_BYTES, Costs, is_rsa
from tests.support.report_runs import setup

# The mote of the paper, from its Tables 1 to 5: mJ to sign, to verify and to shake hands, and
# the share of the last that is computation.
RSA, ECC = (304, 11.9, 390.3, 0.82), (22.82, 45.09, 93.9, 0.72)
SEND_MJ, ENCRYPT_MJ = 0.0592, 0.00162


def mote(send_mj=SEND_MJ):
    def samples(mj, computing_mj=0.0):
        return {"energy_mj": [mj] * 3, "cycles": [computing_mj * 289e3] * 3}

    cells = {}
    for key in TEST_KEYS:
        sign, verify, handshake, share = RSA if is_rsa(key) else ECC
        cells["sign", key] = samples(sign, sign)
        cells["verify", key] = samples(verify)
        cells["ecdh", key] = samples(22.3)
        cells["mutual", key] = samples(handshake, handshake * share)
    for size in (SMALL_BYTES, BODY_LIMIT_BYTES):
        cells["plain", size] = samples(5 + size * send_mj)
        cells["keep_alive", size] = samples(9 + size * (send_mj + ENCRYPT_MJ))
    return Costs(cells, mhz=240, supply_volts=3)


def test_the_motes_costs_give_the_papers_results():
    costs = mote()
    # The paper has 311.8 mJ: its mote receives the challenge for half the cost of sending.
    assert costs.challenge("rsa1024").value == pytest.approx(311.8, abs=1)
    assert costs.computation_mj("secp192r1") == pytest.approx(0.72 * 93.9)
    assert costs.handshake_share("secp192r1", 64_000) == pytest.approx(0.02, abs=0.005)
    assert [costs.exchange_server(key).value for key in ("rsa1024", "secp192r1")] == pytest.approx(
        [304, 22.3]
    )
    study = analyse(costs, Battery(), setup(), 3)
    assert [finding.holds for finding in study.findings] == [True] * 6


def test_the_payload_for_a_share_gives_that_share():
    costs = mote()
    assert costs.handshake_share("rsa2048", costs.payload_bytes("rsa2048", 0.1)) == pytest.approx(
        0.1
    )


def test_a_cheap_radio_overturns_the_last_finding():
    study = analyse(mote(send_mj=0.0004), Battery(), setup(), 3)
    assert [finding.holds for finding in study.findings] == [True] * 5 + [False]


def test_battery_life():
    # 30 mAh at 3 V is 324 J, and a hundred handshakes of 93.9 mJ are 9.39 J.
    battery = Battery(capacity_mah=30, volts=3, sleep_ua=0, connections_per_day=100)
    assert "| secp192r1 | 345 | 34.5 | 3.45 |" in study_markdown(
        analyse(mote(), battery, setup(), 3)
    )


def test_bytes_that_cost_nothing_are_a_fault_of_the_meter():
    with pytest.raises(RigFault, match="check the meter"):
        analyse(mote(send_mj=0), Battery(), setup(), 3)
