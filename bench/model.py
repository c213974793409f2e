"""The virtual rig's cycles beside published timings of a real ESP32 at 240 MHz.

With `--fit` it also derives the costs in build/bundled/costs.py, which takes a few minutes.
"""

import csv
import sys
from contextlib import closing
from dataclasses import asdict, astuple, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from joulegate.build.bundled.costs import COSTS, Costs
from joulegate.build.bundled.toolchain import build
from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.device.device import Slot
from joulegate.rigs.virtual.rig import VirtualRig
from joulegate.workloads.boot import boot

HERE = Path(__file__).parent
MHZ = 240

# Never used in the fit: every whole signature check, and one size of each other operation.
LEFT_OUT = {
    ("ecdsa_verify", 256),
    ("mpi_mul", 1024),
    ("exp_mod_65537", 4096),
    ("rsa_private", 3072),
}
# Round figures for an in-order 32-bit core, and how hard the fit is pulled towards them.
GUESSES = Costs(1.2, 2, 3, 12, 3, 2, 12, 300, 3000, 25, 0.7)
PULL = 0.1


@dataclass(frozen=True, order=True)
class Row:
    hardware_mpi: bool
    fixed_point: bool
    operation: str
    bits: int
    us: float

    @property
    def left_out(self) -> bool:
        return (self.operation, self.bits) in LEFT_OUT


def published() -> list[Row]:
    def table(name: str) -> csv.DictReader:
        lines = (HERE / "data" / name).read_text().splitlines()
        return csv.DictReader(line for line in lines if not line.startswith("#"))

    rows = [
        Row(
            r["hardware_mpi"] == "1",
            r["fixed_point"] == "1",
            r["operation"],
            int(r["bits"]),
            float(r["us"]),
        )
        for r in table("esp32-primitives.csv")
    ]
    rows += [
        Row(True, False, "rsa_private", int(r["bits"]), 1000 * float(r["ms"]))
        for r in table("esp32-rsa-private.csv")
    ]
    return sorted(rows)


def modelled_us(rows: list[Row], costs: Costs = COSTS) -> np.ndarray:
    project = load_project(start=HERE)
    firmware = project.settings.firmware.model_copy(
        update={"workloads": [HERE / "model_workloads.c"]}
    )
    settings = project.settings.model_copy(update={"firmware": firmware})
    times_us = []
    for switches, group in groupby(rows, lambda row: (row.hardware_mpi, row.fixed_point)):
        names = ("CONFIG_MBEDTLS_HARDWARE_MPI", "CONFIG_MBEDTLS_ECP_FIXED_POINT_OPTIM")
        chosen = [f"{name}={'ny'[on]}" for name, on in zip(names, switches, strict=True)]
        variant = replace(project, settings=settings, options=Options("virtual", chosen))
        with closing(VirtualRig(variant)) as rig:
            rig.load(build(variant, costs))
            for row in group:
                device = boot(rig, MHZ)
                device.put(Slot.PAYLOAD, row.bits.to_bytes(2))
                device.run(row.operation, 1)
                times = 100 if row.us < 1000 else 1
                times_us.append(device.run(row.operation, times).cycles / times / MHZ)
    return np.array(times_us)


def counts(rows: list[Row]) -> np.ndarray:
    """For each row, its microseconds at one cycle for each kind of cost. The model is linear."""
    free = dict.fromkeys(asdict(COSTS), 0)
    return np.column_stack([modelled_us(rows, Costs(**free | {name: 1})) for name in free])


def fit(rows: list[Row]) -> Costs:
    """Least squares on relative error. What the rows cannot tell apart stays near its guess."""
    guesses = np.array(astuple(GUESSES))
    shares = counts(rows) * guesses / np.array([[row.us] for row in rows])
    system = np.vstack([shares, PULL * np.eye(len(guesses))])
    wanted = np.concatenate([np.ones(len(rows)), np.full(len(guesses), PULL)])
    factors = np.linalg.lstsq(system, wanted)[0]
    return Costs(*(float(f"{cycles:.3g}") for cycles in factors * guesses))


def errors(rows: list[Row], costs: Costs = COSTS) -> np.ndarray:
    return modelled_us(rows, costs) / [row.us for row in rows] - 1


def main() -> None:
    rows, costs = published(), COSTS
    if "--fit" in sys.argv:
        print(costs := fit([row for row in rows if not row.left_out]))
    found = errors(rows, costs)
    print("operation       bits  accelerator  fixed point  board (us)  model's error")
    for row, error in zip(rows, found, strict=True):
        switches = (("off", "on")[on] for on in (row.hardware_mpi, row.fixed_point))
        start = "{:14}{:6}{:>13}{:>13}".format(row.operation, row.bits, *switches)
        print(f"{start}{row.us:12,.1f}{error:+15.1%}{'  left out' * row.left_out}")
    for title, left_out in (("In the fit", False), ("Left out", True)):
        sizes = abs(found[[row.left_out == left_out for row in rows]])
        print(f"{title}: {len(sizes)} rows, mean error {sizes.mean():.1%}, worst {sizes.max():.1%}")


if __name__ == "__main__":
    main()
