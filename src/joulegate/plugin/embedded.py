"""What pytest-embedded's plugin needs, to be safe in a run of Joulegate's tests alone."""

import os
import tempfile
import threading
import time

import pytest

_POLL_S = 0.2


def accommodate(config: pytest.Config) -> None:
    # Its own folders are fixed names in /tmp, which lock out the second user of a machine.
    folder = tempfile.TemporaryDirectory(prefix="joulegate-")
    config.add_cleanup(folder.cleanup)
    for name in ("root_logdir", "cache_dir"):
        if not getattr(config.option, name, None):
            setattr(config.option, name, folder.name)

    # It forks a helper, which would outlive a killed worker and keep its pipe to xdist open. The
    # run would then wait for ever.
    parent = os.getpid()

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_S)
        os._exit(1)

    def watch() -> None:
        if os.getppid() == parent:
            threading.Thread(target=end_with_parent, daemon=True).start()

    os.register_at_fork(after_in_child=watch)
