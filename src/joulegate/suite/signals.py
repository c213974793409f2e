"""Makes SIGTERM end a run as Ctrl-C does: finished cells are saved, and the rig is let go."""

import signal
import threading
from contextlib import ExitStack


def interrupt_on_sigterm() -> ExitStack:
    """From now until what this returns is closed."""
    undo = ExitStack()
    if threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        undo.callback(signal.signal, signal.SIGTERM, before)
    return undo
