"""The figures, tables and findings of Suárez-Albela et al. (2019), from our samples."""

from collections.abc import Mapping
from itertools import pairwise, product
from statistics import fmean

from joulegate.config.settings import TEST_KEYS
from joulegate.records.metrics import ENERGY, THROUGHPUT, Samples
from joulegate.records.setup import Setup
from joulegate.report import charts, levels
from joulegate.report.page import Block, Entry, Grid, Section, Table
from joulegate.report.study import Finding, Study
from joulegate.study import Mean, all_less, mean_cost, published

Place = tuple[str, int]
"""A key and a clock."""
Means = Mapping[Place, Mean]

CLOCKS_MHZ = (80, 160, 240)
"""The paper's."""
RIVAL_CURVES = ("secp224r1", "secp256r1")
_CITATION = (
    "M. Suárez-Albela, P. Fraga-Lamas, L. Castedo and T. M. Fernández-Caramés, “Clock Frequency "
    "Impact on the Performance of High-Security Cryptographic Cipher Suites for Energy-Efficient "
    "Resource-Constrained IoT Devices”, Sensors 19(1), 15, 2019."
)


def analyse(
    matrix: Mapping[Place, Samples],
    nist_off: Mapping[Place, Samples],
    setups: Mapping[str, Setup],
    requests: int,
) -> Study:
    mj, seconds, mj_off = (
        {place: mean_cost(samples, metric) for place, samples in cells.items()}
        for cells, metric in ((matrix, ENERGY), (matrix, THROUGHPUT), (nist_off, ENERGY))
    )
    modelled = any(setup.modelled for setup in setups.values())
    no_numbers = "The paper gives Figures 4 to 6 only as pictures, so these show our values alone."
    return Study(
        name="clock",
        title="Clock frequency, key and the cost of HTTPS",
        citation=_CITATION,
        setups=setups,
        findings=[_ecdsa_wins(mj, seconds), _faster_wins(mj, seconds), _curves_swap(mj, mj_off)],
        sections=[
            Section("Energy", [no_numbers, Grid(_energy(mj, mj_off, modelled))]),
            Section("Time", [Grid(_time(seconds, modelled))]),
        ],
        method=[
            f"Each figure is the mean of {requests} requests for 512 bytes, each over a fresh "
            "TLS 1.2 connection with ECDHE and AES-256-GCM. The paper took 100.",
            "ECDHE uses the key's own curve, or secp256r1 with an RSA key.",
            "As in the paper, the accelerators and the NIST optimisations are on, except hardware "
            "MPI for rsa3072 and the NIST optimisations in Figure 6. Other options are the "
            "project's.",
            "The paper used the ESP-IDF and mbedTLS of 2018, so its figures need not equal ours.",
            "A comparison counts only if the means are two standard errors apart.",
        ],
    )


def _saving(mj: Means, bits: int, mhz: int) -> float:
    rsa, curve = levels.EQUALS[bits]
    return 1 - mj[curve, mhz].value / mj[rsa, mhz].value


def _ecdsa_wins(mj: Means, seconds: Means) -> Finding:
    places = list(product(levels.EQUALS, CLOCKS_MHZ))
    savings = [_saving(mj, *place) for place in places]
    pairs = [
        (means[curve, mhz], means[rsa, mhz])
        for means, (rsa, curve), mhz in product((mj, seconds), levels.EQUALS.values(), CLOCKS_MHZ)
    ]
    return Finding(
        "ECDSA takes less energy and less time than RSA at equal security.",
        all_less(pairs),
        f"It takes less energy in {sum(each > 0 for each in savings)} of {len(places)} pairs, and "
        f"saves from {min(savings):.0%} to {max(savings):.0%}.",
    )


def _faster_wins(mj: Means, seconds: Means) -> Finding:
    def span(means: Means) -> str:
        slow, fast = CLOCKS_MHZ[0], CLOCKS_MHZ[-1]
        changes = [means[key, fast].value / means[key, slow].value - 1 for key in TEST_KEYS]
        return f"{min(changes):+.0%} to {max(changes):+.0%}"

    pairs = [
        (means[key, fast], means[key, slow])
        for means, key, (slow, fast) in product((mj, seconds), TEST_KEYS, pairwise(CLOCKS_MHZ))
    ]
    return Finding(
        "A faster clock takes less time and less energy.",
        all_less(pairs),
        f"From 80 to 240 MHz, time changes by {span(seconds)} and energy by {span(mj)}.",
    )


def _curves_swap(mj: Means, mj_off: Means) -> Finding:
    (small, large), (small_off, large_off) = (
        [means[key, 240] for key in RIVAL_CURVES] for means in (mj, mj_off)
    )
    return Finding(
        "At 240 MHz secp256r1 beats secp224r1, but only with the NIST optimisations on.",
        all_less([(large, small), (small_off, large_off)]),
        f"secp256r1 takes {large.value / small.value:.2f} times the energy of secp224r1 with them "
        f"on, and {large_off.value / small_off.value:.2f} times with them off.",
    )


def _energy(mj: Means, mj_off: Means, modelled: bool) -> list[Block]:
    def figure(title: str, prefix: str) -> Block:
        values = {place: mean.value for place, mean in mj.items() if place[0].startswith(prefix)}
        return levels.by_clock(title, values, modelled)

    nist = {
        name: [means[key, 240].value for key in RIVAL_CURVES]
        for name, means in (("NIST optimisations on", mj), ("off", mj_off))
    }
    paper = published("clock-saving.csv")
    rows: list[list[str | Entry]] = [
        [
            f"{bits}-bit",
            *(
                Entry(
                    f"{_saving(mj, bits, mhz):.1%}", note=f"paper {paper[str(mhz)][str(bits)]:.2f}%"
                )
                for mhz in CLOCKS_MHZ
            ),
        ]
        for bits in levels.EQUALS
    ]
    header = ["Security", *(f"{mhz} MHz" for mhz in CLOCKS_MHZ)]
    return [
        figure("Figure 4: a request with RSA, mJ", "rsa"),
        figure("Figure 5: a request with ECDSA, mJ", "secp"),
        charts.bars("Figure 6: a request at 240 MHz, mJ", RIVAL_CURVES, nist, modelled=modelled),
        Table("Table 2: energy that ECDSA saves over RSA", header, rows, modelled),
    ]


def _time(seconds: Means, modelled: bool) -> list[Block]:
    table = published("clock-seconds.csv")
    paper = {(key, mhz): table[str(mhz)][key] for key, mhz in seconds}
    rows: list[list[str | Entry]] = [
        [
            key,
            *(
                Entry(f"{seconds[key, mhz].value:.2f}", note=f"paper {paper[key, mhz]:.2f}")
                for mhz in CLOCKS_MHZ
            ),
        ]
        for key in TEST_KEYS
    ]
    ratio = fmean(seconds[place].value / paper[place] for place in paper)
    note = f"Ours average {ratio:.2f} times the paper's."
    header = ["Key", *(f"{mhz} MHz" for mhz in CLOCKS_MHZ)]
    keys = levels.by_strength(TEST_KEYS)
    at_240 = {
        "ours": [seconds[key, 240].value for key in keys],
        "the paper's, measured": [paper[key, 240] for key in keys],
    }
    labels = list(map(levels.with_strength, keys))
    return [
        Table("Table 3: seconds a request", header, rows, modelled, note),
        charts.bars("A request at 240 MHz, s", labels, at_240, modelled=modelled),
    ]
