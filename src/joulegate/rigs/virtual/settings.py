"""A virtual rig's table in joulegate.toml."""

from pydantic import PositiveFloat

from joulegate.config.kinds import RigSettings


class VirtualSettings(RigSettings):
    kind: str = "virtual"
    deadline_s: PositiveFloat = 10
    """Seconds of the host's CPU after which firmware counts as hung. It outruns the chip."""

    rig_class = "joulegate.rigs.virtual.rig:VirtualRig"
    parallel = True
    hosted = True
