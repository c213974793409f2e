"""The checks on a capture that hold for every meter."""

from joulegate.errors import RigFault
from joulegate.meter.spec import Spec
from joulegate.meter.trace import Integrator

_SHORTEST_WAKE_S = 0.05
"""An ESP32 that wakes from deep sleep only to sleep again has been measured at 70 ms."""
_SETTLED_S = 1
"""A meter's floor is for a mean over this long."""


def too_little(current_ma: float, min_ma: float) -> RigFault:
    return RigFault(
        f"the meter reads {current_ma:.1f} mA, too little for a running board (`min_ma` is"
        f" {min_ma:g}); check that the board is on and that no supply, such as USB, bypasses the"
        " shunt: it belongs in the cable's VBUS wire"
    )


def check_direction(spec: Spec, current_ma: float, slack_ma: float) -> None:
    if current_ma < -slack_ma:
        raise RigFault(
            f"the meter reads {current_ma:.3g} mA, so it is wired in reverse;"
            f" {spec.right_way_round}"
        )


def hidden_wake_ma(gap_s: float) -> float:
    """The least that a gap puts in doubt, however deeply the board slept at both of its ends."""
    return Spec.min_ma if gap_s > _SHORTEST_WAKE_S else 0


class Guard:
    """Watches the totals of one capture."""

    def __init__(self, spec: Spec, totals: Integrator, *, may_sleep: bool) -> None:
        self._spec = spec
        self._totals = totals
        self._min_ma = 0 if may_sleep else spec.min_ma
        self._began_s = totals.time_s
        self._checked = totals.time_s, totals.charge_mc

    def check(self) -> None:
        """Check what has been added since the last time."""
        spec, totals, (since_s, since_mc) = self._spec, self._totals, self._checked
        if totals.time_s - self._began_s > spec.longest_capture_s:
            raise RigFault(f"the capture passed its limit of {spec.longest_capture_s:g} s")
        self._checked = totals.time_s, totals.charge_mc
        mean_ma = (totals.charge_mc - since_mc) / (totals.time_s - since_s)
        check_direction(spec, mean_ma, spec.backwards_ma)
        if abs(mean_ma) < self._min_ma:
            raise too_little(mean_ma, self._min_ma)

    def check_whole(self) -> None:
        """A small current that flows backwards would otherwise pass for one under the floor."""
        if (seconds := self._totals.time_s - self._began_s) >= _SETTLED_S:
            twice_floor_ma = 2 * self._spec.floor_a * 1000
            check_direction(self._spec, self._totals.charge_mc / seconds, twice_floor_ma)
