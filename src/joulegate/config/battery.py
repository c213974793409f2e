"""The battery and duty cycle that turn energy into days."""

from pydantic import NonNegativeFloat, PositiveFloat

from joulegate.config.base import Table

_SECONDS_A_DAY = 86_400


class Battery(Table):
    capacity_mah: PositiveFloat = 2000
    volts: PositiveFloat = 3.7
    sleep_ua: NonNegativeFloat = 10
    connections_per_day: PositiveFloat = 96

    def life_days(self, connection_mj: float) -> float:
        """How long it lasts if the device sleeps between connections of this energy."""
        stored_mj = self.capacity_mah * 3600 * self.volts
        asleep_mj = self.sleep_ua / 1000 * self.volts * _SECONDS_A_DAY
        return stored_mj / (asleep_mj + self.connections_per_day * connection_mj)
