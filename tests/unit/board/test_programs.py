import os
import sys

import pytest

from joulegate import programs
from joulegate.errors import RigFault


def test_a_program_past_its_deadline_ends_with_its_children(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(RigFault, match="timed out"):
        programs.run(["sh", "-c", '(echo up; sleep 60) > "$0" & wait', str(pipe)], 0.5)
    os.set_blocking(reader, True)
    with os.fdopen(reader) as held_by_the_child:
        assert held_by_the_child.read() == "up\n"


def test_a_program_is_given_no_credentials(project):
    printed = programs.run([sys.executable, "-c", "import os; exit(' '.join(os.environ))"], 30)
    assert "IDF_PATH" in printed
    assert "JOULEGATE_" not in printed


def test_a_missing_program_is_a_rig_fault(tmp_path):
    with pytest.raises(RigFault, match=r"cannot run .*uhubctl"):
        programs.run([str(tmp_path / "uhubctl")], 1)
