"""The studies, whole, on the virtual rig."""

import shutil

import pytest
from click.testing import CliRunner

from joulegate.cli import main
from joulegate.errors import Crash
from joulegate.paths import ASSETS
from joulegate.records.run import load_run
from joulegate.workloads.job_probe import JobProbe


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    (tmp_path / "firmware").mkdir()
    shutil.copy(ASSETS / "firmware" / "sdkconfig.defaults", tmp_path / "firmware")
    (tmp_path / "joulegate.toml").write_text(
        '[battery]\ncapacity_mah = 1200\nregulator = "switching"\nefficiency = "80%"\n'
    )
    monkeypatch.chdir(tmp_path)


def study(*arguments):
    return CliRunner().invoke(main, ["study", *arguments], catch_exceptions=False)


def test_clock_runs_each_image_with_the_papers_settings(tmp_path):
    # The project's payload is not the paper's, so it must not even be read.
    (tmp_path / "joulegate.toml").write_text('[matrix]\npayload = "missing.json"\n')
    result = study("clock", "--requests", "3")
    assert result.exit_code == 0, result.output
    assert "✓ holds: A faster clock takes less time and less energy." in result.stdout
    assert "held on virtual (modelled)" in result.stdout
    for name, mpi, nist, cells in (
        ("main", "y", "y", 18),
        ("mpi-off", "n", "y", 3),
        ("nist-off", "y", "n", 2),
    ):
        run = load_run(tmp_path / "results" / "study-clock" / f"{name}.json")
        options = run.setups["virtual"].options
        assert options["CONFIG_MBEDTLS_HARDWARE_MPI"] == mpi
        assert options["CONFIG_MBEDTLS_ECP_NIST_OPTIM"] == nist
        assert [len(each.samples["energy_mj"]) for each in run.cells] == [3] * cells
    assert (tmp_path / "results" / "study-clock.html").read_text("utf-8").count("<svg") == 4


def test_energy_takes_the_battery_from_the_project_and_the_options(tmp_path):
    result = study("energy", "--requests", "3", "--mhz", "80", "--sleep-ua", "25")
    assert result.exit_code == 0, result.output
    assert "✓ holds: RSA verifies with less energy than ECDSA." in result.stdout
    text = (tmp_path / "results" / "study-energy.md").read_text("utf-8")
    assert "1,200 mAh at 3.7 V, 25 µA" in text
    assert "a switching regulator at 80% efficiency" in text
    run = load_run(tmp_path / "results" / "study-energy" / "main.json")
    assert {each.cell.params["mhz"] for each in run.cells} == {80}


def test_a_fault_ends_a_study_with_its_code_and_keeps_what_was_measured(tmp_path, monkeypatch):
    sound, fuse = JobProbe.extend, iter(range(2))

    def extend(probe, wanted):
        if next(fuse, None) is None:
            raise Crash("the device panicked")
        sound(probe, wanted)

    monkeypatch.setattr(JobProbe, "extend", extend)
    result = study("energy", "--requests", "3")
    assert result.exit_code == 1
    assert "primitive[rsa_sign-rsa2048-240mhz]: the device panicked" in result.stderr
    assert len(load_run(tmp_path / "results" / "study-energy" / "main.json").cells) == 4
    assert not (tmp_path / "results" / "study-energy.html").exists()


def test_a_missing_board_is_a_rig_fault(tmp_path):
    rig = f'[rigs.bench]\nkind = "board"\nport = "{tmp_path}/tty"\nmeter.bus = "{tmp_path}/i2c"\n'
    (tmp_path / "joulegate.toml").write_text(rig)
    result = study("clock", "--rig", "bench")
    assert result.exit_code == 12
    assert f"{tmp_path}/tty" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["clock", "--sdkconfig-set", "CONFIG_MBEDTLS_ECP_NIST_OPTIM=n"],
            "image main needs CONFIG_MBEDTLS_ECP_NIST_OPTIM=y",
        ),
        (["clock", "--firmware", "firmware"], "has no build called main"),
        (["energy", "--capacity-mah", "0"], "--capacity-mah: Input should be greater than 0"),
        (["energy", "--sleep-ua", "nan"], "--sleep-ua"),
        (["clock", "--requests", "1"], "--requests"),
    ],
)
def test_bad_options_are_refused_before_anything_is_measured(tmp_path, arguments, message):
    result = study(*arguments)
    assert result.exit_code == 4
    assert message in result.stderr
    assert not (tmp_path / "results").exists()
