import json

import pytest

from joulegate.build.esp_idf.options import check_options, check_resolved, requested
from joulegate.build.esp_idf.recipe import recipe_of
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.options.syntax import Assignment


def symbol(name, kind="bool", title="A prompt", depends_on=None, children=()):
    """As in a build's kconfig_menus.json."""
    node = {"id": name, "name": name, "type": kind, "title": title, "depends_on": depends_on}
    return node | {"children": list(children)}


MENUS = [
    symbol(
        "a menu",
        "menu",
        children=[
            symbol("MODE", "choice", children=[symbol("MODE_QIO"), symbol("MODE_DIO")]),
            symbol("MODE_NUMBER", "int", title=None),
            symbol("FAST", children=[symbol("FASTER", depends_on="FAST")]),
            symbol("CURVES", "menu") | {"is_menuconfig": True},
            symbol("COUNT", "int"),
            symbol("OFFSET", "hex"),
            symbol("HOSTNAME", "string"),
        ],
    )
]
RESOLVED = {
    "MODE_QIO": True,
    "MODE_DIO": False,
    "MODE_NUMBER": 3,
    "FAST": False,
    "CURVES": True,
    "COUNT": 1,
    "OFFSET": 0x8A00,
    "HOSTNAME": "rig",
}


def check(*texts, path="sdkconfig"):
    options = [Assignment(*f"CONFIG_{text}".split("="), path, 7) for text in texts]
    check_resolved({each.name: each for each in options}, RESOLVED, MENUS)


@pytest.mark.parametrize(
    "texts",
    [
        ["FAST=n", "FASTER=n", "COUNT=1", 'HOSTNAME="rig"'],
        ["OFFSET=0x8a00"],
        ["OFFSET=08A00"],
        ["MODE_DIO=y", "MODE_QIO=y"],
        ["MODE_NUMBER=2"],
        ["BT_ENABLED=y"],
    ],
    ids=str,
)
def test_what_the_build_has_or_cannot_be_asked_for_is_no_error(texts):
    check(*texts)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["FASTER=y"], "sdkconfig:7: CONFIG_FASTER=y was asked for, but the build has n .*on FAST"),
        (["COUNT=2"], "the build has 1$"),
        (["COUNT=y"], "the build has 1$"),
        (["OFFSET=0x8000"], "the build has 0x8a00"),
        (["MODE_QIO=n"], "the build has y"),
        (["MODE_QIO=y", "MODE_DIO=y"], "CONFIG_MODE_DIO=y was asked for"),
        (["JOULEGATE_PADING=4"], "has no option CONFIG_JOULEGATE_PADING"),
    ],
    ids=str,
)
def test_an_option_that_kconfig_dropped_is_an_error(texts, message):
    with pytest.raises(UsageError, match=message):
        check(*texts)


def test_the_command_line_may_name_only_options_of_this_image():
    with pytest.raises(UsageError, match=r"--sdkconfig-set: .* did you mean CONFIG_COUNT\?"):
        check("CUONT=1", path=None)


def test_a_menuconfig_symbol_is_an_option_like_any_other():
    check("CURVES=y", path=None)
    with pytest.raises(UsageError, match="the build has y"):
        check("CURVES=n", path=None)


def test_a_products_sdkconfig_brings_its_speed_but_not_its_board_or_secrets(project):
    lines = [
        "CONFIG_ESPTOOLPY_FLASHMODE_QIO=y",
        "CONFIG_SECURE_BOOT=y",
        "CONFIG_ESP_CONSOLE_NONE=y",
        "CONFIG_FREERTOS_UNICORE=y",
        "CONFIG_ESP_BROWNOUT_DET=y",
        "CONFIG_MBEDTLS_HAVE_TIME_DATE=y",  # the rig's board believes that it is 1970
        "CONFIG_VFS_SUPPORT_SELECT=n",
        'CONFIG_MY_WIFI_PASSWORD="hunter2hunter2"',
    ]
    project.write("firmware/sdkconfig.defaults", "\r\n".join(lines))
    options = requested(project.load(sdkconfig_set=["CONFIG_ESP_TASK_WDT_PANIC=n"]))
    values = [
        options[name].value if name in options else None
        for name in (line.split("=")[0] for line in lines)
    ]
    assert values == ["y", None, None, "n", "y", None, None, None]
    assert list(options)[-1] == "CONFIG_ESP_TASK_WDT_PANIC"
    assert options["CONFIG_ESP_TASK_WDT_PANIC"].value == "n"


def test_the_log_level_is_the_products_or_else_esp_idfs(project):
    def of_logging():
        return [name for name in requested(project.load()) if name.startswith("CONFIG_LOG_")]

    assert of_logging() == []
    names = ["CONFIG_LOG_DEFAULT_LEVEL_ERROR", "CONFIG_LOG_MAXIMUM_LEVEL_DEBUG"]
    # Without levels by tag, the Wi-Fi driver could not be silenced alone.
    lines = (f"{name}=y\n" for name in (*names, "CONFIG_LOG_TAG_LEVEL_IMPL_NONE"))
    project.write("firmware/sdkconfig.defaults", "".join(lines))
    assert of_logging() == names


def configured(project, **values):
    """A build folder in which each option that is named has a prompt."""
    menus = [symbol(name) for name in values]
    project.write("built/config/kconfig_menus.json", json.dumps(menus))
    resolved = {name: value for name, value in values.items() if value is not None}
    project.write("built/config/sdkconfig.json", json.dumps({"IDF_TARGET": "esp32"} | resolved))
    return project.root / "built"


def test_a_single_core_product_is_built_and_what_the_board_lacks_is_recorded(project):
    lines = ("FREERTOS_UNICORE=y", "ESP32_IRAM_AS_8BIT_ACCESSIBLE_MEMORY=y", "LWIP_TCP_MSS=536")
    lines += ("MBEDTLS_IRAM_8BIT_MEM_ALLOC=y", "MBEDTLS_CHACHAPOLY_C=y")
    project.write("firmware/sdkconfig.defaults", "".join(f"CONFIG_{line}\n" for line in lines))
    folder = configured(
        project,
        FREERTOS_UNICORE=False,
        ESP32_IRAM_AS_8BIT_ACCESSIBLE_MEMORY=None,
        MBEDTLS_IRAM_8BIT_MEM_ALLOC=None,
        MBEDTLS_CHACHAPOLY_C=None,
        LWIP_TCP_MSS=536,
    )
    check_options(project.load(), folder)
    built = load_sdkconfig(project.load()).as_built(folder)
    assert built.recorded["CONFIG_LWIP_TCP_MSS"] == "536"
    assert "CONFIG_FREERTOS_UNICORE" not in built.recorded
    assert built.unmodelled == {
        "CONFIG_FREERTOS_UNICORE": "y",
        "CONFIG_MBEDTLS_IRAM_8BIT_MEM_ALLOC": "y",
    }


def test_a_build_of_other_crypto_or_another_chip_is_refused(project):
    folder = configured(project, MBEDTLS_ECP_NIST_OPTIM=False)
    with pytest.raises(UsageError, match="NIST_OPTIM=y was asked for, but the build has n"):
        check_options(project.load(), folder)
    for_esp32 = recipe_of(project.load())
    project.firmware["target"] = "esp32s3"
    with pytest.raises(UsageError, match="is built for esp32, not esp32s3"):
        check_options(project.load(), folder)
    assert recipe_of(project.load()).digest != for_esp32.digest


def test_the_projects_board_files_come_last_and_the_chips_own_after_that(project):
    project.write("firmware/sdkconfig.board", "CONFIG_LWIP_TCP_MSS=600\nCONFIG_FREERTOS_HZ=200\n")
    project.write("firmware/sdkconfig.board.esp32", "CONFIG_LWIP_TCP_MSS=700\n")
    project.write("firmware/sdkconfig.board.esp32c3", "CONFIG_FREERTOS_HZ=300\n")
    options = requested(project.load())
    names = ("CONFIG_LWIP_TCP_MSS", "CONFIG_FREERTOS_HZ", "CONFIG_PM_ENABLE")
    assert [options[name].value for name in names] == ["700", "200", "y"]
