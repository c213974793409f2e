"""A gateway rig's table in joulegate.toml."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from joulegate.config.base import KeyName, Percent, ProjectPath, UnknownName
from joulegate.config.gating import Requests
from joulegate.config.kinds import RigSettings
from joulegate.meter.settings import DEFAULT_KIND, AnyMeter

SERVERS = ("nginx", "apache")
NAMED = "named"
"""Stands for the server in the cells of a rig with `urls`."""
PLAIN = "plain"
"""Stands for the key in the cells without TLS."""
PAPERS_KEYS = ("rsa2048", "secp256r1", PLAIN)
SIZE_MARK = "{bytes}"
MOST_BYTES = 1024 * 1024
MOST_CLIENTS = 512

_URL = r"(?a)https?://[\w-]{1,63}(\.[\w-]{1,63})*(:\d{1,5})?(/[!-~]*)?"


def _server_name(text: str) -> str:
    name = text.strip().lower().replace("apache2", "apache")
    if name not in SERVERS:
        raise UnknownName("server", text, list(SERVERS))
    return name


def _url(url: str) -> str:
    if not re.fullmatch(_URL, url) or "#" in url:
        raise ValueError(
            'give a URL such as "https://gateway.example/{bytes}.json", with no password or space'
        )
    _ = urlsplit(url).port  # It refuses one that is out of range.
    return url if urlsplit(url).path else f"{url}/"


ServerName = Annotated[str, AfterValidator(_server_name)]


def _wider_range(table: Any) -> Any:
    """A board computer under load draws more than an ESP32."""
    is_ina219 = isinstance(table, dict) and table.get("kind", DEFAULT_KIND) == DEFAULT_KIND
    return {"range_ma": 3200} | table if is_ina219 else table


HostMeter = Annotated[AnyMeter, BeforeValidator(_wider_range)]


class GatewaySettings(RigSettings):
    """To the gate, a request is a round of load of about a second."""

    kind: str = "gateway"
    cells: list[str] = ["test_gateway*"]
    tests: list[ProjectPath] = Field(default=["tests/gateway"], validate_default=True)

    servers: list[ServerName] = Field(default=list(SERVERS), min_length=1)
    keys: list[KeyName] = Field(default=list(PAPERS_KEYS), min_length=1)
    directives: dict[ServerName, str] = {}
    """By server, the user's own lines for the end of its generated configuration."""
    urls: dict[KeyName, Annotated[str, AfterValidator(_url)]] = {}
    """By key, a server that is already running, in place of the three above."""

    bytes: list[Annotated[int, Field(ge=1, le=MOST_BYTES)]] = Field(default=[512], min_length=1)
    clients: list[Annotated[int, Field(ge=1, le=MOST_CLIENTS)]] = Field(default=[16], min_length=1)
    gzip: bool = False
    """Measure every cell with gzip as well."""
    round_s: Annotated[float, Field(ge=0.1, le=60)] = 1

    meter: HostMeter | None = None
    client_meter: HostMeter | None = None

    tolerance: Percent = 0.05
    false_alarms: Percent = 0.005
    max_requests: Requests = 20
    baseline_requests: Requests = 10

    stalls = True
    assumed_drift = 0.04
    assumed_meter_drift = 0.04
    rig_class = "joulegate.gateway.rig:GatewayRig"
    has_firmware = False
    more_keys = (PLAIN,)

    @property
    def sized(self) -> bool:
        """Whether the size of the body is ours to choose."""
        return all(SIZE_MARK in url for url in self.urls.values())

    @property
    def server_names(self) -> list[str]:
        return [NAMED] if self.urls else list(dict.fromkeys(self.servers))

    @property
    def key_names(self) -> list[str]:
        return list(self.urls or dict.fromkeys(self.keys))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        given = self.model_fields_set
        if self.urls and (ours := sorted(given & {"servers", "keys", "directives"})):
            raise ValueError(f"with urls, no server is started; remove {', '.join(ours)}")
        for key, url in self.urls.items():
            scheme = "http" if key == PLAIN else "https"
            if urlsplit(url).scheme != scheme:
                raise ValueError(f"the URL for {key} must begin with {scheme}://")
        if not self.sized and ("bytes" in given or SIZE_MARK in " ".join(self.urls.values())):
            raise ValueError(f"to choose the size of the body, put {SIZE_MARK} in every URL")
        return self
