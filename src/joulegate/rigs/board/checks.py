"""The checks of a board rig that need no firmware."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial

from joulegate.device import wifi
from joulegate.errors import RigFault
from joulegate.rigs.board import meter_checks
from joulegate.rigs.board.connection import check_port, identify
from joulegate.rigs.board.settings import BoardSettings
from joulegate.rigs.checkup import Checkup


def check_parts(checkup: Checkup, settings: BoardSettings, chips: Sequence[str]) -> None:
    port = checkup.check("port", lambda: _port(settings))
    meter = checkup.check("meter", settings.meter.open, meter_checks.describe)
    reset_and_identify = partial(identify, settings, chips)
    with closing(meter) if meter else nullcontext():
        if port:
            checkup.check("chip", reset_and_identify)
        if meter:
            wake = reset_and_identify if port else lambda: None
            meter_checks.check_draw(checkup, settings.meter, meter, wake)
    try:
        wifi.credentials()
    except RigFault as fault:  # a runner may be given them only with each job
        checkup.show("note", "credentials", str(fault))


def _port(settings: BoardSettings) -> str:
    check_port(settings)
    return settings.port if settings.remote else f"{settings.port}, which this user may open"
