"""From a rig's settings to its meter."""

from joulegate.config.meter import MeterSettings
from joulegate.meter.base import Meter
from joulegate.meter.local import LocalMeter
from joulegate.meter.remote import RemoteMeter


def open_meter(settings: MeterSettings) -> Meter:
    """The meter, for the caller alone until it is closed. In use or missing, it is a RigFault."""
    if settings.url:
        return RemoteMeter(settings.url, settings.name, settings.limits, settings.max_gap_error)
    return LocalMeter(settings.spec, settings.max_gap_error)
