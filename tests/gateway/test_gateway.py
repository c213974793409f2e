"""The gateway's suite: `pytest tests/gateway --rig gateway`."""

from contextlib import suppress

from joulegate.errors import UsageError
from joulegate.plugin.settings import project_of
from joulegate.suite.cases import case_id
from joulegate.suite.gateway import gateway_cases


def pytest_generate_tests(metafunc):
    if "gateway" in metafunc.fixturenames:
        with suppress(UsageError):  # The plugin reports a bad setting, with no traceback.
            metafunc.parametrize("gateway", gateway_cases(project_of(metafunc.config)), ids=case_id)


def test_gateway(bench, gateway):
    result = bench.gateway(**gateway)
    result.assert_within_baseline()
