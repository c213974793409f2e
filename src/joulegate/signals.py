"""How a run takes Ctrl-C and SIGTERM. Each setting holds until what it returns is closed."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack


def interrupt_on_sigterm() -> ExitStack:
    """End as on Ctrl-C: finished cells are saved, and the rig is let go."""
    return _handled(signal.default_int_handler, signal.SIGTERM)


def uninterrupted() -> ExitStack:
    """For the moment that it takes to save a run, which is ending anyway."""
    return _handled(lambda *_: None, signal.SIGINT, signal.SIGTERM)


def _handled(handler: Callable[..., object], *numbers: signal.Signals) -> ExitStack:
    undo = ExitStack()
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            undo.callback(signal.signal, number, signal.signal(number, handler))
    return undo
