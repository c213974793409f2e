"""How strictly a rig's results are held to its baseline."""

from pydantic import PositiveInt

from joulegate.config.base import Percent, Table


class Gating(Table):
    """The settings that every kind of rig has for the gate."""

    tolerance: Percent = 0.01
    baseline_requests: PositiveInt = 30


class BoardGating(Gating):
    """The defaults for a physical board."""


class GatewayGating(Gating):
    """The defaults for a Linux server under load."""
