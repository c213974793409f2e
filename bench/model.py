"""The virtual rig's cycles beside published timings of real chips.

With `--images DIR` it runs real images. The ESP-IDF of this shell builds any that DIR lacks.
With `--mbedtls-4 DIR` it also repeats the published handshakes, which need that version's source.
With `--fit` it derives the chips' fitted costs again, which takes a few minutes.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench import model_handshakes
from bench.model_fit import fit
from bench.model_timings import Rigs, Row, published
from joulegate.build.mbedtls import Tree


def errors(rigs: Rigs, rows: Sequence[Row]) -> np.ndarray:
    return rigs.modelled_us(rows) / [row.us for row in rows] - 1


def show(rows: Sequence[Row], found: np.ndarray) -> None:
    print("chip     build     operation        size   board (us)  model's error")
    for row, error in zip(rows, found, strict=True):
        start = f"{row.chip:9}{row.build:10}{row.operation:15}{row.size:6}"
        print(f"{start}{row.us:13,.1f}{error:+15.1%}{'  left out' * row.left_out}")
    groups: dict[str, list[float]] = defaultdict(list)
    for row, error in zip(rows, abs(found), strict=True):
        use = "left out" if row.left_out else "in the fit"
        for family in (row.family, "everything"):
            groups[f"{row.chip}, {family}, {use}"].append(error)
    for name, sizes in sorted(groups.items()):
        print(f"{name}: {len(sizes)} rows, mean error {np.mean(sizes):.1%}, worst {max(sizes):.1%}")


def show_handshakes(mbedtls: Path) -> None:
    print(f"esp32, a TLS 1.2 client with Mbed TLS {Tree(mbedtls).version}, bundled")
    print("options off                           board (ms)  model's error")
    for each in model_handshakes.PUBLISHED:
        error = model_handshakes.modelled_ms(each, mbedtls) / each.ms - 1
        print(f"{', '.join(each.options_off):38}{each.ms:10,}{error:+15.1%}  left out")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", metavar="DIR", type=Path)
    parser.add_argument("--mbedtls-4", metavar="DIR", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    mbedtls = arguments.mbedtls_4 and arguments.mbedtls_4.absolute()
    if mbedtls and Tree(mbedtls).major != 4:
        parser.error(f"{mbedtls} is not Mbed TLS 4")
    rows, rigs = published(), Rigs(arguments.images)
    if arguments.fit:
        fit(rigs, [row for row in rows if not row.left_out])
        return
    show(rows, errors(rigs, rows))
    print()
    if mbedtls:
        show_handshakes(mbedtls)
    else:
        print("No handshake was compared: those need --mbedtls-4 DIR.")


if __name__ == "__main__":
    main()
