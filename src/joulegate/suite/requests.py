"""Samples of whole requests: connect, shake hands, fetch the body, close."""

from collections.abc import Mapping

from joulegate.device.device import Account, Device
from joulegate.device.exchange import Exchange
from joulegate.device.peer import Peer
from joulegate.meter.trace import Trace
from joulegate.records.detail import Detail, Waveform
from joulegate.records.metrics import FIRST_REQUEST, SENT
from joulegate.rigs.base import DeviceRig
from joulegate.suite.probe import DeviceProbe, ProfileSum

_WAVEFORM_POINTS = 160


class RequestProbe(DeviceProbe):
    def __init__(self, rig: DeviceRig, mhz: int, exchange: Exchange, settle: int = 0) -> None:
        """`settle` is how many requests after the first to leave out of the samples."""
        super().__init__(rig)
        self._mhz = mhz
        self._exchange = exchange
        self._settle = settle
        self._peer = Peer(exchange, rig.clock)
        self._first = ProfileSum()
        self._waveform: Waveform | None = None
        self._device = self._boot()
        self._take_first()

    def extend(self, wanted: Mapping[str, int]) -> None:
        while len(self.samples[FIRST_REQUEST.name]) < wanted.get(FIRST_REQUEST.name, 0):
            if self._rig.pacing.quick_boot:
                self._device = self._boot()
            self._take_first()
        if steady := [total for name, total in wanted.items() if name != FIRST_REQUEST.name]:
            self._extend_steady(max(steady))

    def detail(self) -> Detail:
        return Detail(steady=self._steady.mean(), first=self._first.mean(), waveform=self._waveform)

    def _boot(self) -> Device:
        device = self._rig.boot(self._mhz)
        device.store(self._exchange)
        return device

    def _take_first(self) -> None:
        self._device.load_key()
        self._device.configure(self._exchange)
        self._rig.take_profile()
        account = self._peer.connect(self._device)[2]
        self.samples[FIRST_REQUEST.name].append(account.cycles)
        self._first.add_account(account, 1)
        self._first.add_paths(self._rig.take_profile())
        for _ in range(self._settle):
            self._peer.connect(self._device)

    def _take(self, count: int) -> None:
        requests = self._exchange.mode.requests
        self._rig.meter.start()
        windows = [self._peer.connect(self._device) for _ in range(count)]
        trace = self._rig.meter.stop()
        self._steady.add_paths(self._rig.take_profile())
        for start_s, end_s, account in windows:
            self._book(account, requests, end_s - start_s, self._active_mj(trace, start_s, end_s))
            self.samples[SENT.name].append(account.sent_bytes / requests)
        if not self._waveform:
            # The quickest one is the least likely to hold a stall.
            self._waveform = self._draw(trace, *min(windows, key=lambda each: each[1] - each[0]))

    def _draw(self, trace: Trace, start_s: float, end_s: float, account: Account) -> Waveform:
        hz, last = self._mhz * 1e6, account.steps[-1]
        # The device's part is taken to lie in the middle of the client's: half a trip either side.
        offset_s = max(0, end_s - start_s - (last.began_cycles + last.cycles) / hz) / 2
        return Waveform(
            duration_s=end_s - start_s,
            current_ma=[round(ma, 1) for ma in trace.outline_ma(start_s, end_s, _WAVEFORM_POINTS)],
            marks={
                step.name: round(offset_s + step.began_cycles / hz, 5) for step in account.steps
            },
        )
