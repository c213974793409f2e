"""Which release is measured, and its own Kconfig."""

import json

import pytest

from joulegate.device.modes import curve_obstacle
from joulegate.errors import UsageError
from joulegate.gate.cause import differences
from joulegate.options.evidence import allows
from tests.support.esp_idf_project import header, lock, options_of, small_esp_idf, write
from tests.support.github_api import git

NIST = "CONFIG_MBEDTLS_ECP_NIST_OPTIM"
SIX = 'esp_idf = "v6.0.2"\n'


@pytest.fixture
def esp_idf(root, tmp_path, monkeypatch):
    monkeypatch.setenv("IDF_PATH", str(tmp_path / "esp idf"))
    return small_esp_idf(tmp_path / "esp idf")


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        ({"dependencies.lock": lock("6.0.2")}, "lock:10 has ESP-IDF v6.0.2"),
        ({"dependencies.lock": lock("6.0.2"), "sdkconfig": header("5.5.4")}, "lock:10 has"),
        ({"dependencies.lock": lock("5.5.4"), "sdkconfig": header("6.0.2")}, "sdkconfig:2 has"),
        ({"sdkconfig": header("5.4.0")}, "sdkconfig:2 has ESP-IDF v5.4,"),
        ({"sdkconfig": header("").replace("  ", " ")}, "ESP-IDF older than v5.3"),
        ({"main/idf_component.yml": "dependencies:\n  idf: '>=6.0'"}, "yml:2 has ESP-IDF >=6.0"),
        (
            {"main/idf_component.yml": 'dependencies:\r\n  idf:\r\n    # 1\r\n    version: "^4.4"'},
            r"yml:4 has ESP-IDF \^4.4",
        ),
    ],
)
def test_a_release_that_the_project_contradicts_is_measured_only_on_purpose(load, files, shown):
    with pytest.raises(UsageError, match=f"{shown}.* joulegate.toml has v5.5.4"):
        load(files)
    (warning,) = load(files, toml="allow_other_esp_idf = true").warnings
    assert warning.endswith("has v5.5.4, which is the one measured")


def test_a_lock_file_that_ci_never_sees_is_only_a_warning(load, root):
    git(root, "init")
    files = {".gitignore": "*.lock", "dependencies.lock": lock("6.0.2")}
    assert "has ESP-IDF v6.0.2" in load(files).warnings[0]


@pytest.mark.parametrize(
    ("required", "expected"),
    [
        *((each, True) for each in (">=5.5", ">=5.0,<6", "5.5.*", "==5.5.4", "^5.1", "~5.5.1")),
        *((each, True) for each in ("<=5.5", ">5.4", "!=5.5.3", "~=5.3")),
        *((each, False) for each in (">=5.5.5", "<5.5", "5.4.*", "==5.5.2", "^4.4", "~5.4")),
        *((each, False) for each in (">5.5.4", ">=5.0, !=5.5.4", "~=5.4.1")),
    ],
)
def test_a_manifests_range(required, expected):
    assert allows(required, "v5.5.4") is expected


def test_esp_idfs_own_kconfig_is_the_truth(load, esp_idf):
    sdkconfig = load('CONFIG_IDF_TARGET="esp32c6"\nCONFIG_SLOW_ECC=y\n', toml=SIX)
    assert (sdkconfig.esp_idf, sdkconfig.warnings) == (esp_idf, [])
    assert sdkconfig.modelled[NIST] == sdkconfig.modelled["CONFIG_MBEDTLS_HKDF_C"] == "n"
    assert sdkconfig.modelled["CONFIG_MBEDTLS_HARDWARE_ECC"] == "y"
    assert curve_obstacle("secp192r1", sdkconfig) == "ESP-IDF v6.0.2 has no secp192r1"
    assert curve_obstacle("secp256r1", sdkconfig) is None


def test_mbedtls_has_its_own_level_unless_it_takes_the_projects(load, esp_idf):
    fast = "CONFIG_COMPILER_OPTIMIZATION_PERF=y"
    own = load(fast, toml=SIX)
    inherited = load(fast, "CONFIG_MBEDTLS_COMPILER_OPTIMIZATION_NONE=y", toml=SIX)
    assert (own.optimisation, own.library_optimisation) == ("-O2", "-Os")
    assert inherited.library_optimisation == "-O2"


def test_a_default_that_moves_in_any_kconfig_file_is_seen(load, esp_idf):
    before = load(toml=SIX).recorded
    path = esp_idf / "components/mbedtls/Kconfig.switches"
    nested = path.parent / "deep" / "options.in"
    write(esp_idf, {nested: path.read_text(), path: 'rsource "deep/options.in"\n'})
    assert load(toml=SIX).recorded == before
    nested.write_text(nested.read_text().replace("default y", "default n", 1))
    assert differences(before, load(toml=SIX).recorded) == [f"{NIST} (y -> n)"]


def test_a_broken_kconfig_is_named(load, esp_idf):
    write(esp_idf, {"components/mbedtls/Kconfig": "konfig A\n"})
    with pytest.raises(UsageError, match=r"Kconfig of ESP-IDF v6\.0\.2: .*mbedtls/Kconfig:1"):
        load(toml=SIX)


def test_an_esp_idf_of_another_release_is_not_used(load, esp_idf):
    sdkconfig = load()
    assert (sdkconfig.esp_idf, sdkconfig.modelled["CONFIG_MBEDTLS_CCM_C"]) == (None, "y")
    assert sdkconfig.warnings == ["IDF_PATH is ESP-IDF v6.0.2, but joulegate.toml has v5.5.4"]


def test_esp_idf_is_found_around_its_mbedtls(load, tmp_path):
    folder = small_esp_idf(tmp_path / "elsewhere", "6.0.0")
    tree = folder / "components/mbedtls/mbedtls"
    assert load(toml='esp_idf = "6.0.0"', mbedtls_src=tree).esp_idf == folder


def test_without_the_release_only_a_build_of_it_can_be_measured(load, root):
    with pytest.raises(UsageError, match=r"uses ESP-IDF v6\.0\.2, which is not on this machine"):
        load(toml=SIX).modelled  # noqa: B018
    config = {"MBEDTLS_ECP_NIST_OPTIM": False, "LWIP_LOCAL_HOSTNAME": "secret", "FREERTOS_HZ": 250}
    built = load({"out/config/sdkconfig.json": json.dumps(config)}, toml=SIX, firmware=root / "out")
    assert built.recorded == {NIST: "n", "CONFIG_FREERTOS_HZ": "250"}


def test_a_named_mbedtls_borrows_the_defaults_of_its_line_only_on_purpose(load, root):
    release, allowed, tree = 'esp_idf = "v5.4.1"\n', "allow_other_esp_idf = true", root / "mbedtls"
    with pytest.raises(UsageError, match=rf"default options of v5\.4\.4, add `{allowed}`"):
        load(toml=release, mbedtls_src=tree).modelled  # noqa: B018
    sdkconfig = load(toml=release + allowed, mbedtls_src=tree)
    assert (sdkconfig.release, sdkconfig.modelled[NIST]) == ("v5.4.1", "y")
    assert "the defaults of v5.4.4" in sdkconfig.warnings[0]
    assert load(toml=SIX + allowed, mbedtls_src=tree).resolved is None


def test_the_default_release_needs_a_file_that_ci_reads_to_show_it(root):
    git(root, "init")
    files = {".gitignore": "*.lock", "dependencies.lock": lock("5.5.4")}
    write(root, files | {"joulegate.toml": 'firmware.sdkconfig = ["sdkconfig.defaults"]'})
    with pytest.raises(UsageError, match=r'does not say which ESP-IDF .* `esp_idf = "v5\.5\.4"`'):
        options_of(root)
    (root / ".gitignore").unlink()
    assert options_of(root).release == "v5.5.4"


@pytest.mark.parametrize(
    ("built_with", "shown"), [("v5.4.1", "v5.4.1"), ("release-v5.3", "release/v5.3")]
)
def test_a_release_that_ci_never_builds_is_refused(load, built_with, shown):
    files = {".gitlab-ci.yml": f"image: espressif/idf:{built_with}"}
    with pytest.raises(UsageError, match=rf"ci\.yml:1 has ESP-IDF {shown}, but"):
        load(files)
    assert "which is the one measured" in load(toml="allow_other_esp_idf = true").warnings[0]
    assert load({"dependencies.lock": lock("5.5.4")}).release == "v5.5.4"


@pytest.mark.parametrize("built_with", ["[v5.3.2, v5.5.4]", "[v5.3.2, release-v5.5]", "latest"])
def test_a_release_that_ci_may_build_is_measured(load, built_with):
    assert load({".gitlab-ci.yml": f"idf_version: {built_with}"}).warnings == []
