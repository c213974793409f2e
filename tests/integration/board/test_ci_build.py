"""`joulegate ci build` makes an image for each board that has a runner."""

from click.testing import CliRunner

from joulegate.build.esp_idf.image import Image
from joulegate.cli import main


def test_only_a_board_with_a_runner_gets_a_folder(project):
    def built():
        result = CliRunner().invoke(main, ["ci", "build", "--out=out"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return {path.name for path in (project.root / "out").iterdir()}

    project.load()
    assert built() == {"rigs.txt"}
    project.rig["runs_on"] = ["joulegate-bench"]
    loaded = project.load()
    assert built() == {"rigs.txt", "bench"}
    Image(project.root / "out/bench").check_fresh(loaded)
