"""What a rig is given to load, whichever toolchain made it."""

from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from joulegate.build.sizes import Sizes
from joulegate.config.project import Project
from joulegate.options.sdkconfig import Sdkconfig
from joulegate.records.setup import Setup


class HasSizes(Protocol):
    @property
    def sizes(self) -> Sizes: ...


Image = TypeVar("Image", bound=HasSizes, covariant=True)


@dataclass(frozen=True)
class Build(Generic[Image]):
    """An image, and what a run records of it. The fields are those of a `Setup`."""

    image: Image
    digest: str
    sdkconfig: Sdkconfig
    versions: dict[str, str]
    options: dict[str, str]
    identity: dict[str, str] = field(default_factory=dict)
    unmodelled: dict[str, str] = field(default_factory=dict)
    recipe: str = ""


class Toolchain(Protocol[Image]):
    def build(self, project: Project) -> Build[Image]: ...

    def is_current(self, project: Project, setup: Setup) -> bool:
        """Whether a stored run's image is the one that `build` would give now."""
