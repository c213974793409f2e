"""Checks Joulegate against the ESP-IDF at IDF_PATH: `python -m tests.esp_idf.check_options`.

Its Kconfig must resolve for each chip. For a bundled release, the table must resolve as it does.
"""

import random
import sys
import tempfile
from pathlib import Path

from esp_kconfiglib import core as kconfiglib

from joulegate.chips import CHIPS
from joulegate.options import kconfig, table
from joulegate.options.bearing import is_tracked
from joulegate.options.checks import slip_for
from joulegate.options.release import exported_esp_idf, release_in
from joulegate.options.symbols import OPTIMISATION, PREFIX
from tests.esp_idf.write_table import facts_of

TRIALS = 40


def configurations(config):
    """The defaults, then random settings of any of ESP-IDF's options, by new names and old."""
    chance = random.Random(0)
    names = [each.name for each in config.unique_defined_syms if each.orig_type == kconfiglib.BOOL]
    numbers = [each.name for each in config.unique_defined_syms if each.orig_type == kconfiglib.INT]
    names += config.deprecated_options.r_dic
    yield []
    for trial in range(TRIALS):
        share = (0.02, 0.1, 0.5)[trial % 3]
        asked = [(name, chance.choice("yyn")) for name in names if chance.random() < share]
        asked += [(n, str(2 ** chance.randrange(15))) for n in numbers if chance.random() < share]
        chance.shuffle(asked)
        yield [(f"CONFIG_{name}", value) for name, value in asked]


def problems(release, target, esp_idf, scratch):
    real = kconfig.load(release, target, esp_idf, [], scratch)
    defaults = kconfig.apply(real, []).values
    for engine in ("MPI", "AES", "SHA", "ECC"):
        value = defaults.get(name := f"{PREFIX}HARDWARE_{engine}")
        if (value == "y") != (engine in CHIPS[target].accelerators):
            yield f"{name} is {value}, which the chip's accelerators contradict"
    if sum(defaults.get(name) == "y" for name in OPTIMISATION) != 1:
        yield "no level of optimisation is chosen"
    if release not in table.RELEASES:
        return

    ours = kconfig.load(release, target, None, [], scratch)
    rows = "".join(table.facts(release, target))
    for name, fact in facts_of(real):
        if fact.replace("; ", "\n") + "\n" not in rows:
            yield f"the table's row for {name} is out of date"
    for symbol in real.unique_defined_syms:
        name = f"CONFIG_{symbol.name}"
        absent = not (symbol.name in ours.syms and ours.syms[symbol.name].nodes)
        if absent and (is_tracked(name) or slip_for(name, defaults)):
            yield f"{name} would be taken for a stale or misspelt option"
    for trial, asked in enumerate(configurations(real)):
        theirs, mine = kconfig.apply(real, asked), kconfig.apply(ours, asked)
        for name in sorted({*theirs.values, *mine.values}):
            if (truth := theirs.values.get(name)) != (found := mine.values.get(name)):
                yield f"trial {trial}: {name} is {truth}, but {found} by the table"
        for name in theirs.dropped.keys() ^ mine.dropped.keys():
            yield f"trial {trial}: only one of them drops {name}"


def main():
    esp_idf = exported_esp_idf()
    if not (esp_idf and (release := release_in(esp_idf))):
        sys.exit("Set IDF_PATH to an ESP-IDF")
    done = "the table agrees" if release in table.RELEASES else "Kconfig resolves"
    failed = False
    for target in CHIPS:
        with tempfile.TemporaryDirectory() as scratch:
            found = list(problems(release, target, esp_idf, Path(scratch)))
        print(f"ESP-IDF {release}, {target}:", "\n  ".join(["", *found]) if found else done)
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
