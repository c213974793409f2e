from pathlib import Path

import pytest

from joulegate.config.project import parse_settings
from joulegate.errors import UsageError
from tests.support.gate_runs import CELL

RIG = '[rigs.bench]\nkind = "board"\n'
LIMIT = RIG + "[[rigs.bench.limits]]\n"


def test_limits_are_read_from_a_rigs_table():
    text = LIMIT + 'key = "prime256v1"\nunder_s = 2\n[[rigs.bench.limits]]\nunder_s = 4\n'
    rig = parse_settings(text, Path("joulegate.toml")).rigs["bench"]
    assert rig.bound_of(CELL, "throughput_rps") == 0.5
    assert rig.bound_of(CELL, "cycles") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LIMIT + 'metric = "energy"\nat_most = 1', "did you mean energy_mj"),
        (LIMIT + 'metric = "throughput_rps"\nat_most = 1', "takes at_least"),
        (LIMIT + 'metric = "cycles"\nat_least = 1', "takes at_most"),
        (LIMIT + 'metric = "cycles"\nunder_s = 1', "under_s limits throughput_rps"),
        (LIMIT + "at_most = 1", "need a metric"),
        (LIMIT + 'key = "rsa2048"', "give a tolerance"),
        (LIMIT + 'tolerence = "1%"', ":4: unknown setting tolerence; did you mean tolerance"),
        (LIMIT + "tolerance = 5", "not a percentage"),
        (RIG + "min_requests = 200", "more than max_requests"),
        (RIG + "baseline_requests = 1", "greater than or equal to 3"),
    ],
)
def test_a_setting_that_could_not_work_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        parse_settings(text, Path("joulegate.toml"))
