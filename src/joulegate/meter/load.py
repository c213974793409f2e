"""The current that a modelled device draws."""

from bisect import bisect_right


class Load:
    """A current that is constant between steps, on a clock that only `draw` advances."""

    def __init__(self, idle_ma: float) -> None:
        self.idle_ma = idle_ma
        """The current from `now_s` onward."""
        self.now_s = 0.0
        self._keeping = True
        self._ends_s: list[float] = []
        self._currents_ma: list[float] = []

    def draw(self, seconds: float, current_ma: float) -> None:
        self.now_s += seconds
        if self._currents_ma and self._currents_ma[-1] == current_ma:
            self._ends_s[-1] = self.now_s
        elif self._keeping:
            self._ends_s.append(self.now_s)
            self._currents_ma.append(current_ma)

    def forget(self, *, keep_from_now: bool) -> None:
        """Drop the past. While no meter listens, there is no need to keep what follows either."""
        self._keeping = keep_from_now
        self._ends_s.clear()
        self._currents_ma.clear()

    def steady_until_s(self, time_s: float) -> float:
        """When the current that flows at `time_s` next changes, or else now."""
        step = bisect_right(self._ends_s, time_s)
        return self._ends_s[step] if step < len(self._ends_s) else self.now_s

    def mean_ma(self, start_s: float, end_s: float) -> float:
        ends_s, currents_ma = self._ends_s, self._currents_ma
        step = bisect_right(ends_s, start_s)
        mean_ma = currents_ma[step] if step < len(ends_s) else self.idle_ma
        # Summing the changes keeps a steady current exact, so it always rounds the same way.
        while step < len(ends_s) and ends_s[step] < end_s:
            next_ma = currents_ma[step + 1] if step + 1 < len(ends_s) else self.idle_ma
            mean_ma += (next_ma - currents_ma[step]) * (end_s - ends_s[step]) / (end_s - start_s)
            step += 1
        return mean_ma
