"""The parameters that joulegate.toml gives to tests. Each case is keyword arguments for `Bench`."""

from collections.abc import Sequence
from itertools import product

from joulegate.config.keys import load_identity
from joulegate.config.project import Project
from joulegate.device.modes import MODES
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.records.cell import label
from joulegate.suite import primitives

Case = dict[str, str | int]


def cell_params(case: Case) -> Case:
    return {"bytes" if name == "size" else name: value for name, value in case.items()}


def case_id(case: Case) -> str:
    return "-".join(label(*param) for param in cell_params(case).items())


def matrix_cases(project: Project, names: Sequence[str]) -> list[Case]:
    """Over `key`, `mhz` or both."""
    matrix = project.settings.matrix
    axes: dict[str, list[str] | list[int]] = {"key": matrix.keys, "mhz": matrix.mhz}
    rows = product(*(axes[name] for name in names))
    return [dict(zip(names, row, strict=True)) for row in rows]  # type: ignore[arg-type]


def primitive_cases(project: Project) -> list[Case]:
    settings = project.settings
    identities = {key: load_identity(project, key) for key in settings.matrix.keys}
    # A search for primes takes seconds, and runs the same code at any size.
    rsa_bits = {key: each.key.key_size for key, each in identities.items() if not each.curve}
    smallest_rsa = min(rsa_bits, key=rsa_bits.__getitem__, default=None)
    cases: list[Case] = [
        {"operation": operation, "key": key}
        for key, identity in identities.items()
        for operation in primitives.keyed_operations(identity)
        if operation != "rsa_keygen" or key == smallest_rsa
    ]
    sizes = settings.primitives.bytes
    cases += [{"operation": name, "size": size} for name in primitives.ON_DATA for size in sizes]
    return [case | {"mhz": mhz} for case in cases for mhz in settings.primitives.mhz]


def protocol_cases(project: Project) -> tuple[list[Case], dict[str, str]]:
    """The cases that can exist, and by id why each of the others cannot."""
    wanted, sdkconfig = project.settings.protocols, load_sdkconfig(project)
    cases: list[Case] = [{"mode": "plain"}]
    left_out = {}
    for key in wanted.keys:
        curve = load_identity(project, key).curve
        for name, mode in MODES.items():
            case: Case = {"mode": name, "key": key}
            if obstacle := mode.obstacle(curve, sdkconfig):
                left_out[case_id(case)] = obstacle
            elif name == "https":  # the matrix has it with the usual body
                cases += [case | {"size": size} for size in wanted.bytes]
            elif not mode.plain:
                cases.append(case)
    return [case | {"mhz": mhz} for case in cases for mhz in wanted.mhz], left_out
