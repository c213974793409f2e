"""Which files are read, and for which chip."""

import json
import shutil

import pytest

from joulegate.errors import UsageError
from joulegate.paths import ASSETS
from tests.support.esp_idf_project import CMAKE, lock, options_of, settings, write
from tests.support.github_api import git

MSS = "CONFIG_LWIP_TCP_MSS"
NIST = "CONFIG_MBEDTLS_ECP_NIST_OPTIM"
C3 = 'CONFIG_IDF_TARGET="esp32c3"\n'


def rigs(**targets):
    table = '[rigs.{}]\nkind = "virtual"\ntarget = "{}"\n'
    return "".join(table.format(*each) for each in targets.items())


def test_the_chips_file_wins_over_the_defaults_and_sdkconfig_over_both(load):
    load({"sdkconfig.defaults.esp32c3": f"{MSS}=999", "sdkconfig.defaults.esp32": ""})
    for name, value in (("sdkconfig.defaults", "600"), ("sdkconfig.defaults.esp32", "700")):
        assert load({name: f"{MSS}={value}"}).recorded[MSS] == value
    sdkconfig = load({"sdkconfig": f"{MSS}=800"})
    assert sdkconfig.recorded[MSS] == "800"
    (warning,) = sdkconfig.warnings
    assert f"sdkconfig.defaults.esp32:1: {MSS} has no effect" in warning


def test_an_ignored_sdkconfig_is_read_only_if_listed_or_tracked(load, root):
    git(root, "init")
    sdkconfig = load({".gitignore": "sdkconfig", "sdkconfig": f"{NIST}=n\n{MSS}=1440\n"})
    assert sdkconfig.modelled[NIST] == "y"
    (warning,) = sdkconfig.warnings
    assert f"It differs in {NIST} (n, not y). " in warning

    write(root, {"joulegate.toml": settings(sdkconfig=["sdkconfig"])})
    assert options_of(root).modelled[NIST] == "n"
    git(root, "add", "--force", "sdkconfig")
    assert load().modelled[NIST] == "n"


def test_a_listed_file_of_another_chip_is_left_out(root):
    toml = settings(sdkconfig=["sdkconfig.defaults", "sdkconfig.defaults.esp32"])
    files = {"sdkconfig.defaults": C3, "sdkconfig.defaults.esp32": f"{NIST}=n"}
    write(root, files | {"joulegate.toml": toml})
    assert options_of(root).modelled[NIST] == "y"


def test_a_file_that_is_named_after_a_chip_is_not_taken_for_an_esp32s(load, root):
    with pytest.raises(UsageError, match='add `target = "esp32s3"` or `target = "esp32"` under'):
        load({"sdkconfig.defaults.esp32s3": ""})
    for target in ("esp32s3", "esp32"):
        assert load(toml=f'target = "{target}"').chip.target == target
    write(root, {"joulegate.toml": settings(sdkconfig=["sdkconfig.defaults.esp32s3"])})
    assert options_of(root).chip.target == "esp32s3"


def test_a_change_to_the_boards_file_is_recorded(load):
    sdkconfig = load({"firmware/sdkconfig.board.esp32": f"{NIST}=n\n# CONFIG_PM_ENABLE is not set"})
    assert sdkconfig.modelled[NIST] == "n"
    assert sdkconfig.unmodelled["CONFIG_PM_ENABLE in sdkconfig.board"] == "off"


@pytest.mark.parametrize(
    ("files", "toml", "target"),
    [
        ("", "", "esp32"),
        (C3, "", "esp32c3"),
        ({"sdkconfig.defaults.esp32s3": "", "sdkconfig.defaults.esp32": ""}, "", "esp32"),
        ({"sdkconfig.defaults.esp32s3": "", "dependencies.lock": lock("5.5.4")}, "", "esp32"),
        ("CONFIG_IDF_TARGET=esp32c3", "", "esp32c3"),
        ("", 'target = "ESP32-S3"', "esp32s3"),
        ({"sdkconfig.defaults": C3, "sdkconfig": 'CONFIG_IDF_TARGET="esp32c6"'}, "", "esp32c6"),
        (C3, rigs(virtual="esp32s3", other="esp32c3"), "esp32s3"),
    ],
)
def test_the_chip(load, files, toml, target):
    assert load(files, toml=toml).chip.target == target


@pytest.mark.parametrize(
    ("files", "toml", "message"),
    [
        ('\nCONFIG_IDF_TARGET="esp32p4"', "", "defaults:2: Joulegate has no chip esp32p4"),
        ("", 'target = "esp32h2"', "has no chip esp32h2"),
        (C3, 'target = "esp32"', r"says esp32c3, but `target` under \[firmware\] .* is esp32;"),
        (C3, rigs(virtual="esp32"), r"says esp32c3, but `target` under \[rigs.virtual\]"),
        ({"dependencies.lock": lock("5.5.4", "esp32s3")}, "", 'add `target = "esp32s3"`'),
    ],
)
def test_another_chip_or_a_contradiction_is_refused(load, files, toml, message):
    with pytest.raises(UsageError, match=message):
        load(files, toml=toml)


def test_a_chip_that_only_an_ignored_sdkconfig_names_is_not_taken_for_an_esp32(load, root):
    git(root, "init")
    with pytest.raises(UsageError, match='add `target = "esp32c3"`'):
        load({".gitignore": "sdkconfig", "sdkconfig": C3})


def test_the_sdkconfig_of_one_chip_does_not_reach_the_rig_of_another(load):
    files, toml = {"sdkconfig": f"{C3}{NIST}=n"}, rigs(virtual="esp32c3", other="esp32")
    assert load(files, toml=toml).modelled[NIST] == "n"
    assert load(files, toml=toml, rig="other").modelled[NIST] == "y"


def test_the_command_line_cannot_change_the_chip(load):
    with pytest.raises(UsageError, match="cannot change the chip"):
        load("", 'CONFIG_IDF_TARGET="esp32c3"')


def cmake(*lines):
    return {"CMakeLists.txt": "\n".join([*lines, CMAKE])}


C3_SLOW = 'CONFIG_IDF_TARGET="esp32c3"\nCONFIG_MBEDTLS_ECP_NIST_OPTIM=n\n'


@pytest.mark.parametrize(
    "files",
    [
        cmake('set(SDKCONFIG_DEFAULTS "base")') | {"base": "", "sdkconfig": C3_SLOW},
        cmake("set(SDKCONFIG_DEFAULTS sdkconfig.defaults;prod)") | {"prod": C3_SLOW},
        cmake('set(SDKCONFIG_DEFAULTS "${CMAKE_CURRENT_LIST_DIR}/prod")') | {"prod": C3_SLOW},
        cmake("set(ENV{SDKCONFIG_DEFAULTS} prod)") | {"prod": C3_SLOW},
        cmake("set(NAME pr)", "SET (SDKCONFIG_DEFAULTS\n  ${NAME}od) # (x") | {"prod": C3_SLOW},
        cmake("set(SDKCONFIG ${CMAKE_SOURCE_DIR}/config/product)")
        | {"config/product": C3_SLOW, "sdkconfig": 'CONFIG_IDF_TARGET="esp32s3"'},
        cmake("include(cmake/board.cmake)")
        | {"cmake/board.cmake": "set(SDKCONFIG ${CMAKE_CURRENT_LIST_DIR}/x)", "cmake/x": C3_SLOW},
        cmake("#[[\nset(IDF_TARGET esp32)\n]]") | {"sdkconfig": C3_SLOW},
        cmake("if(NOT IDF_TARGET)", "set(IDF_TARGET esp32c3)", "endif()") | {"sdkconfig": C3_SLOW},
        cmake("set(IDF_TARGET esp32c3)") | {"sdkconfig.defaults": C3_SLOW.split()[1]},
    ],
)
def test_what_cmakelists_says_is_found_at_each_run(load, files):
    found = load(files)
    assert (found.chip.target, found.warnings) == ("esp32c3", [])
    assert found.values["CONFIG_MBEDTLS_ECP_NIST_OPTIM"] == "n"


BOARDS = {"sdkconfig.defaults": f"{NIST}=n", "a/sdkconfig.defaults": f"{MSS}=600", "b": C3}
CHOSEN = 'sdkconfig_defaults = ["a/sdkconfig.defaults", "b"]'


@pytest.mark.parametrize(
    "line",
    [
        'set(SDKCONFIG_DEFAULTS "${BOARD}/sdkconfig.defaults;b")',
        "if(PROD)\n  set (SDKCONFIG_DEFAULTS b)\nendif()",
        "list(PREPEND SDKCONFIG_DEFAULTS b)",
        "if(PROD)\nset(SDKCONFIG_DEFAULTS b)\nendif()",
        'set(SDKCONFIG_DEFAULTS b CACHE STRING "")',
    ],
)
def test_files_that_only_cmake_can_name_must_be_stated(load, line):
    with pytest.raises(UsageError, match=r"only CMake can tell .* `sdkconfig_defaults = \["):
        load(cmake(line) | BOARDS)
    found = load({"sdkconfig": "CONFIG_FREERTOS_HZ=200"}, toml=CHOSEN)
    assert (found.chip.target, found.warnings) == ("esp32c3", [])
    assert [found.values[name] for name in (NIST, MSS, "CONFIG_FREERTOS_HZ")] == ["y", "600", "200"]


def test_stated_files_that_cmakelists_overrides_are_refused(load):
    with pytest.raises(UsageError, match=r'in every build, to \["b"\]; remove'):
        load(cmake("set(SDKCONFIG_DEFAULTS b)") | BOARDS, toml=CHOSEN)


def built_with(*names):
    """In a container, which had the project at another path."""
    defaults = ";".join(f"/project/{name}" for name in names)
    fields = json.dumps({"project_path": "/project", "config_defaults": defaults}, indent=4)
    return {"build/CMakeCache.txt": "", "build/project_description.json": fields}


def test_files_that_only_a_build_shows_must_be_stated(load):
    with pytest.raises(UsageError, match="build was built with") as refusal:
        load(BOARDS | built_with("a/sdkconfig.defaults", "b"))
    assert f"`{CHOSEN}`" in str(refusal.value)
    assert load({}, toml=CHOSEN).values[MSS] == "600"
    assert load({}, toml='sdkconfig_defaults = ["sdkconfig.defaults"]').values[NIST] == "n"


@pytest.mark.parametrize(
    "names", [[], ["sdkconfig.defaults", "sdkconfig.defaults.esp32"], ["gone"]]
)
def test_a_build_with_the_usual_files_or_deleted_ones_asks_nothing(load, names):
    files = {"sdkconfig.defaults.esp32": f"{NIST}=n"} | built_with(*names)
    assert load(files).values[NIST] == "n"


@pytest.mark.parametrize(
    "line",
    ['run: idf.py -DSDKCONFIG_DEFAULTS="${{ matrix.files }}" build', "SDKCONFIG_DEFAULTS: b"],
)
def test_files_that_ci_gives_to_a_build_must_be_stated(load, line):
    usual = "run: idf.py -D SDKCONFIG_DEFAULTS='sdkconfig.defaults' build"
    assert load(BOARDS | {".gitlab-ci.yml": f"{usual}\n# {line}"}).values[NIST] == "n"
    with pytest.raises(UsageError, match=r"ci\.yml:2 sets SDKCONFIG_DEFAULTS; under"):
        load({".gitlab-ci.yml": f"{usual}\n{line}"})
    assert load({}, toml=CHOSEN).values[MSS] == "600"


def preset(**variables):
    presets = [{"name": "default", "cacheVariables": variables}]
    return {"CMakePresets.json": json.dumps({"version": 3, "configurePresets": presets}, indent=2)}


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/build.sh": 'idf.py -D "SDKCONFIG_DEFAULTS=$FILES" build'},
        {"Makefile": "export SDKCONFIG_DEFAULTS := b"},
        {"build.bat": "set SDKCONFIG_DEFAULTS=b\r\n"},
        {"tools/release.py": 'run(["idf.py", f"-DSDKCONFIG_DEFAULTS={files}"])'},
        {"release.sh": "cp -f b ./sdkconfig.defaults\nidf.py build"},
        {".gitlab-ci.yml": "script: cat b > sdkconfig"},
        {"esp_idf_project_configuration.json": '{"sdkconfigDefaults": [\n "b"]}'},
        {"esp_idf_project_configuration.json": '{"sdkconfigDefaults": ["sdkconfig.defaults","b"]}'},
        {"build.sh": "cat sdkconfig.defaults b > sdkconfig && idf.py build"},
        {"prod.args": "-DSDKCONFIG_DEFAULTS=b", "build.sh": "idf.py @prod.args build"},
        {"profiles/prod": "-B build_prod -DSDKCONFIG_DEFAULTS=b"},
        preset(SDKCONFIG_DEFAULTS="b"),
    ],
    ids=lambda files: next(iter(files)),
)
def test_files_that_a_script_gives_to_a_build_must_be_stated(load, files):
    with pytest.raises(UsageError, match=rf"{next(iter(files))}:\d+ .* `sdkconfig_defaults = \["):
        load(BOARDS | files)
    assert load({}, toml=CHOSEN).values[MSS] == "600"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-16", "\r\n"), ("gbk", "\r")])
def test_a_script_is_read_in_any_encoding(load, root, encoding, newline):
    (root / "build.ps1").write_text("# 编译\nidf.py set-target esp32c3", encoding, newline=newline)
    with pytest.raises(UsageError, match=r"build\.ps1:2 says esp32c3"):
        load()


def test_scripts_that_choose_nothing_ask_nothing(load):
    files = {
        "clean.sh": "rm sdkconfig\ncp sdkconfig sdkconfig.bak\necho ${SDKCONFIG_DEFAULTS:-none}",
        "test/run.sh": "idf.py -DSDKCONFIG_DEFAULTS=b set-target esp32c3",
        "host.sh": "idf.py -B host -DSDKCONFIG=host/sdkconfig -DIDF_TARGET=linux build",
        "esp-idf/export.sh": "",
        "esp-idf/install.sh": "IDF_TARGET=esp32c3",
        "esp_idf_project_configuration.json": '{"sdkconfigDefaults": [], "sdkconfigFilePath": ""}',
    }
    assert load(BOARDS | files).values[NIST] == "n"


@pytest.mark.parametrize(
    "files",
    [
        cmake("if(NOT DEFINED IDF_TARGET)", "  set(IDF_TARGET esp32c3)", "endif()"),
        cmake("if(MINI)", "set(IDF_TARGET esp32c3)", "else()", "set(IDF_TARGET esp32)", "endif()"),
        cmake("set(IDF_TARGET ${CHIP})"),
        cmake("include(boards/${BOARD}.cmake)") | {"boards/a.cmake": "set(IDF_TARGET esp32c3)"},
        cmake("include(board)") | {"cmake/board.cmake": "set(ENV{IDF_TARGET} esp32c3)"},
        {".github/workflows/build.yml": "with:\n  target: esp32c3"},
        {"Makefile": "IDF_TARGET ?= esp32c3"},
        {"build/CMakeCache.txt": "IDF_TARGET:STRING=esp32c3"},
        {"build.sh": "# For the ESP32\nidf.py set-target ESP32-C3"},
        {"build.sh": 'export IDF_TARGET="${1:-esp32c3}"'},
        {"build.sh": "idf.py set-target $1"},
        {"Makefile": "TARGET ?= esp32c3\nall:\n\tidf.py set-target $(TARGET)"},
        {".github/workflows/a.yml": "chip: [esp32, esp32c3]\nwith:\n  target: ${{ matrix.chip }}"},
        {"esp_idf_project_configuration.json": '{"idfTarget": "esp32c3"}'},
        {"platformio.ini": "[env]\nboard = seeed_xiao_esp32c3"},
        {"platformio.ini": "[env]\nboard = lolin_c3_mini"},
        {"../.git/HEAD": "", "../.gitlab-ci.yml": "script: idf.py -C product set-target esp32c3"},
        cmake("if(A)", "return()", "endif()", "set(IDF_TARGET esp32c3)"),
        preset(IDF_TARGET="esp32c3"),
    ],
)
def test_a_chip_that_the_build_may_be_given_must_be_stated(load, files):
    with pytest.raises(UsageError, match='`target = "esp32'):
        load(files)
    assert load({}, toml='target = "esp32c3"').chip.target == "esp32c3"


@pytest.mark.parametrize(
    ("name", "value"), [("IDF_TARGET", "esp32c3"), ("SDKCONFIG_DEFAULTS", "b")]
)
def test_what_the_shell_gives_to_a_build_must_be_stated(load, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=f"{name} .*in the environment"):
        load(BOARDS)


@pytest.mark.parametrize(
    "files",
    [
        cmake("set(SDKCONFIG config/${BOARD})"),
        cmake("if(PROD)", "set(SDKCONFIG config/product)", "endif()"),
        {"CMakeLists.txt": "include($ENV{IDF_PATH}/project.cmake)\nset(SDKCONFIG config/product)"},
        {"build.sh": "idf.py -DSDKCONFIG=config/product build"},
        preset(SDKCONFIG="${sourceDir}/config/product"),
    ],
)
def test_a_saved_file_that_the_build_may_be_given_must_be_stated(load, files):
    with pytest.raises(UsageError, match=r"sets SDKCONFIG; .* `sdkconfig_saved = "):
        load(files | {"config/product": C3_SLOW, "sdkconfig": f"{MSS}=600"})
    found = load({}, toml='sdkconfig_saved = "config/product"')
    assert (found.chip.target, found.values[NIST], found.values[MSS]) == ("esp32c3", "n", "1440")


def test_a_cmake_file_that_git_ignores_decides_nothing(load, root):
    git(root, "init")
    files = {".gitignore": "local.cmake", "local.cmake": "set(IDF_TARGET esp32c3)"}
    with pytest.raises(UsageError, match="name the chip that you ship"):
        load(files | cmake("include(local.cmake OPTIONAL)"))


def test_a_variable_in_a_script_does_not_overrule_the_option_files(load):
    assert load({"sdkconfig": C3, "build.sh": "idf.py set-target $1"}).chip.target == "esp32c3"


def test_a_stated_saved_file_that_is_misspelt_or_overridden_is_refused(load):
    with pytest.raises(UsageError, match="prodcut: no such file"):
        load(toml='sdkconfig_saved = "prodcut"')
    with pytest.raises(UsageError, match='in every build, to "b"; remove `sdkconfig_saved`'):
        load(cmake("set(SDKCONFIG b)") | BOARDS, toml='sdkconfig_saved = "a/sdkconfig.defaults"')


@pytest.mark.parametrize("name", ["sdkconfig_mini", "configs/shipped/sdkconfig.defaults"])
def test_a_project_whose_only_options_are_in_spare_files_must_choose(load, name):
    line = f'sdkconfig_defaults = ["{name}"]'
    assert load({"sdkconfig.ci": f"{NIST}=n", "sdkconfig.old": f"{NIST}=n"}).values[NIST] == "y"
    with pytest.raises(UsageError, match="no file that would be read sets an option") as refusal:
        load({name: f"{NIST}=n"})
    assert f"`{line}`" in str(refusal.value)
    assert load(toml=line).values[NIST] == "n"
    assert load(f"{MSS}=600").values[NIST] == "y"


def test_a_rig_may_have_files_of_its_own(load):
    toml = f'{CHOSEN}\n{rigs(other="esp32")}sdkconfig_defaults = ["sdkconfig.defaults"]'
    found = load(BOARDS, toml=toml, rig="other")
    assert (found.chip.target, found.values[NIST], found.values[MSS]) == ("esp32", "n", "1440")


def test_joulegates_own_firmware_asks_nothing(tmp_path):
    shutil.copytree(ASSETS / "firmware", tmp_path / "firmware")
    write(tmp_path, {"joulegate.toml": ""})
    assert options_of(tmp_path).warnings == []


def test_a_lock_file_for_another_chip_contradicts_the_settings(load):
    with pytest.raises(UsageError, match="says esp32c3, but `target`"):
        load({"dependencies.lock": "target: esp32c3\n"}, toml='target = "esp32"')
