import pytest

from joulegate.build.esp_idf.options import check_resolved, requested
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import Assignment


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
