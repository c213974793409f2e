"""The building blocks of joulegate.toml's tables."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)

from joulegate.chips import chip_named
from joulegate.errors import suggestion

_ALIASES = {
    "prime192v1": "secp192r1",
    "prime256v1": "secp256r1",
    **{f"p{bits}": f"secp{bits}r1" for bits in (192, 224, 256, 384)},
    **{f"rsa{bits}": f"rsa{bits}" for bits in (1024, 2048, 3072)},
}


class UnknownName(ValueError):
    """Keeps the name, so that the message can give the line that it stands on."""

    def __init__(self, what: str, name: str, known: list[str]) -> None:
        super().__init__(f"unknown {what} {name}{suggestion(name, known)}")
        self.name = name


class Table(BaseModel):
    """A table of settings, in which a misspelt name is an error that suggests the right one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, data: Any) -> Any:
        for name in data if isinstance(data, dict) else ():
            if name not in cls.model_fields:
                raise UnknownName("setting", name, list(cls.model_fields))
        return data


def parse_percent(text: object) -> float:
    """`0.5%` as 0.005. A bare number could mean either, so it is refused."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*", text) if isinstance(text, str) else None
    if not match or not 0 < float(match[1]) < 100:
        raise ValueError(f'{text!r} is not a percentage between 0 and 100, such as "0.5%"')
    return float(match[1]) / 100


def key_name(text: str) -> str:
    """The name that Joulegate uses for a key: `P-256` and `prime256v1` are `secp256r1`."""
    name = text.strip().lower()
    return _ALIASES.get(name.replace("-", ""), name)


def key_aliases(name: object) -> list[str]:
    """What OpenSSL calls a key, so that `-k prime256v1` selects it too."""
    return [alias for alias, ours in _ALIASES.items() if ours == name and alias.startswith("prime")]


def _from_root(path: Path, info: ValidationInfo) -> Path:
    root: Path = info.context["root"] if info.context else Path()
    return root / Path(str(path).replace("\\", "/")).expanduser()


Percent = Annotated[float, BeforeValidator(parse_percent)]
Target = Annotated[str, AfterValidator(lambda name: chip_named(name).target)]
KeyName = Annotated[str, AfterValidator(key_name)]
ProjectPath = Annotated[Path, AfterValidator(_from_root)]
"""A path, relative to the folder that holds joulegate.toml."""
