"""Makes SIGTERM end a run as Ctrl-C does: finished cells are saved, and the rig is let go."""

import signal
import threading

import pytest


def interrupt_on_sigterm(config: pytest.Config) -> None:
    if threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        config.add_cleanup(lambda: signal.signal(signal.SIGTERM, before))  # type: ignore[arg-type]
