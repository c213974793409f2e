"""`joulegate meter`. It reads no joulegate.toml, so that it runs on pure Python alone."""

import math
import re
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace

import click

from joulegate.errors import UsageError
from joulegate.meter.ina import Ina
from joulegate.meter.leases import Leases
from joulegate.meter.local import LocalMeter
from joulegate.meter.service import Service
from joulegate.meter.spec import (
    DEFAULT_NAME,
    LONGEST_CAPTURE_S,
    NAME_PATTERN,
    spec_at,
)

_PLACE = "[KIND:]PLACE"


@click.group(context_settings={"show_default": True})
def command() -> None:
    """Watch a current meter, or serve it to another machine.

    KIND is ina219 (the default), ina226, ina228 or ppk2. The PLACE of an INA chip is
    BUS[,ADDRESS[,OHMS]], and that of a PPK2 is PORT[,VOLTS[,source]].
    """


@command.command()
@click.option("--meter", "place", metavar=_PLACE, default=Ina.bus, help="Where it is.")
@click.option(
    "--range-ma", type=float, default=Ina.range_ma, help="The most that an INA chip is to read."
)
@click.option("--interval-s", type=click.FloatRange(0.01, 60), default=0.5, help="For each line.")
@click.option("--lines", type=click.IntRange(1), help="Stop after so many, not at Ctrl-C.")
def watch(place: str, range_ma: float, interval_s: float, lines: int | None) -> None:
    """Show the current as it flows."""
    spec = spec_at(place)
    if isinstance(spec, Ina):
        spec = spec.within({"range_ma": range_ma, "min_volts": 0})
    digits = max(1, math.ceil(-math.log10(spec.resolution_a * 1000)))
    in_ma = f"{digits + 5}.{digits}f"
    with suppress(KeyboardInterrupt), closing(LocalMeter(spec, max_gap_error=math.inf)) as meter:
        shown = 0
        while shown != lines:
            meter.start(may_sleep=True)
            time.sleep(interval_s)
            trace = meter.stop()
            span_s = trace.span_s
            outline_ma = trace.outline_ma(*span_s, math.ceil(interval_s * 1000))
            click.echo(
                f" {trace.mean_current_ma(*span_s):{in_ma}} mA"
                f" ({min(outline_ma):{in_ma}} to {max(outline_ma):{in_ma}})"
                f" {trace.mean_power_mw(*span_s):{digits + 7}.{digits}f} mW"
                f" {spec.samples_per_s or trace.samples_per_s:6,.0f} samples/s"
            )
            shown += 1


@command.command()
@click.option(
    "--meter",
    "meters",
    metavar=f"NAME={_PLACE}",
    multiple=True,
    default=[f"{DEFAULT_NAME}={Ina.bus}"],
    help="A meter to serve; may be repeated.",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8219, help="0 takes a free one.")
@click.option(
    "--longest-capture-s",
    type=click.IntRange(1, LONGEST_CAPTURE_S),
    default=900,
    help="A capture takes up to 10 MB a minute.",
)
@click.option(
    "--lease-s",
    type=click.IntRange(1, 600),
    default=15,
    help="How long a client that has vanished keeps its meter.",
)
def serve(
    meters: Sequence[str], host: str, port: int, longest_capture_s: int, lease_s: int
) -> None:
    """Lend this host's meters to rigs on others. The token is in JOULEGATE_METER_TOKEN."""
    specs = {}
    for meter in meters:
        name, _, place = meter.partition("=")
        if not re.fullmatch(NAME_PATTERN, name) or not place or name in specs:
            raise UsageError(f"--meter {meter}: give NAME={_PLACE}, with a new NAME each time")
        specs[name] = replace(spec_at(place), longest_capture_s=longest_capture_s)
    with suppress(KeyboardInterrupt), Service(host, port, Leases(specs, lease_s)) as service:
        click.echo(f"Serving {', '.join(specs)} on {host} port {service.server_address[1]}")
        service.serve_forever(poll_interval=0.1)
