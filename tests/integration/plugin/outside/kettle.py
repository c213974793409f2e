"""A meter, a rig, a kind of cell and a metric, from outside Joulegate."""

from joulegate.config.kinds import RigSettings
from joulegate.meter.settings import AnyMeter, MeterSettings
from joulegate.meter.trace import Integrator, Trace
from joulegate.records.cell import Cell
from joulegate.records.metrics import ENERGY, Metric
from joulegate.records.setup import Setup
from joulegate.rigs.base import Rig
from joulegate.workloads.plan import Plan
from joulegate.workloads.probe import ReadingProbe

WATER = Metric("water_ml", "water used", "ml", exact=True)


class RatingPlate:
    """Each capture lasts a minute."""

    def __init__(self, current_ma):
        self.identity = {"meter": "rating plate"}
        self._current_ma = current_ma

    def start(self):
        self._rows = []
        self._totals = Integrator(0, self._rows.append)

    def stop(self):
        self._totals.add(60, self._current_ma, volts=12)
        self._totals.write_row()
        return Trace(b"".join(self._rows))

    def close(self):
        self._rows = []


class RatingPlateSettings(MeterSettings):
    current_ma: float

    def open(self):
        return RatingPlate(self.current_ma)


class KettleSettings(RigSettings):
    kind: str = "kettle"
    meter: AnyMeter | None = None
    cup_ml: int = 250

    rig_class = "kettle:Kettle"
    has_firmware = False


class Kettle(Rig):
    def __init__(self, project):
        super().__init__(project)
        self.meter = project.rig.meter.open()
        self.setup = Setup(
            rig=project.rig_name,
            kind="kettle",
            modelled=True,
            identity=self.meter.identity,
            image="none",
        )

    @classmethod
    def is_current(cls, project, setup):
        return True

    def boil_mj(self, cups):
        self.meter.start()
        return self.meter.stop().energy_mj(0, 10 * cups)

    def close(self):
        self.meter.close()


def cases(project):
    return [{"cups": cups} for cups in (1, 2, 9)]


def obstacle(project, cups):
    return "it holds six cups" if cups > 6 else None


def plan(project, cups):
    def probe(rig):
        water_ml = cups * project.rig.cup_ml
        return ReadingProbe({ENERGY.name: lambda: rig.boil_mj(cups), WATER.name: lambda: water_ml})

    return Plan(Cell(workload="boil", params={"cups": cups}), [ENERGY.name, WATER.name], probe)
