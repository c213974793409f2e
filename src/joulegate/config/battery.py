"""The battery and duty cycle that turn energy into days."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from joulegate.config.base import Percent, Table

_SECONDS_A_DAY = 86_400
_USB_VOLTS = 5.0
_CHIP_VOLTS = 3.3


class Battery(Table):
    capacity_mah: PositiveFloat = 2000
    volts: PositiveFloat = 3.7
    sleep_ua: NonNegativeFloat = 10
    """At the battery, so with the regulator's own draw."""
    connections_per_day: PositiveFloat = 96
    regulator: Literal["linear", "switching"] = "linear"
    """What stands between the battery and the chip."""
    efficiency: Percent = 0.9
    """Of a switching regulator."""

    @model_validator(mode="after")
    def _efficiency_applies(self) -> Self:
        if "efficiency" in self.model_fields_set and self.regulator != "switching":
            raise ValueError('efficiency needs regulator = "switching"')
        return self

    def life_days(self, connection_mj: float, supply_volts: float | None) -> float:
        """How long it lasts if the device sleeps between connections of this energy.

        The energy was measured at `supply_volts`, or on USB if a run does not say. A development
        board's regulator is linear, so the charge that passed the meter is what the chip took.
        """
        connection_mc = self.drawn(connection_mj / (supply_volts or _USB_VOLTS))
        return self.days_at(self.sleep_ua / 1000 + connection_mc / self.period_s)

    @property
    def period_s(self) -> float:
        return _SECONDS_A_DAY / self.connections_per_day

    def drawn(self, by_chip: float) -> float:
        """The battery's current or charge, for the chip's."""
        if self.regulator == "switching":  # it passes on power, where a linear one passes current
            return by_chip * _CHIP_VOLTS / (self.volts * self.efficiency)
        return by_chip

    def days_at(self, mean_ma: float) -> float:
        return self.capacity_mah / mean_ma / 24
