"""A stand-in for any kind of meter, with a load that the test drives.

with stand_in_meter("ina228", tmp_path) as stand_in:   # its .settings go in joulegate.toml
    stand_in.draw(0.01)                                # mA; see StandInLoad
"""

from contextlib import nullcontext

from tests.support.i2c import StandInBus
from tests.support.i2c_wire import INA_KINDS

KINDS = (*INA_KINDS, "ppk2")


def stand_in_meter(kind, folder, current_ma=100):
    if kind in INA_KINDS:
        return nullcontext(StandInBus(folder / "i2c", current_ma=current_ma, kind=kind))
    from tests.support.ppk2 import StandInPpk2  # slow to import

    return StandInPpk2(folder, current_ma).plugged_in()
