import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.config.options import Options
from joulegate.config.project import Project, parse_settings
from joulegate.errors import UsageError
from joulegate.options.sdkconfig import load_sdkconfig, parse, resolve

NIST = "CONFIG_MBEDTLS_ECP_NIST_OPTIM"
TLS13 = "CONFIG_MBEDTLS_SSL_PROTO_TLS1_3"


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        (tmp_path / "sdkconfig.defaults").write_bytes(text.encode())
        settings = parse_settings('firmware.directory = "."', tmp_path / "joulegate.toml")
        return load_sdkconfig(Project(tmp_path, settings, Options(sdkconfig_set=overrides)))

    return load


def test_an_absent_option_takes_esp_idfs_default(load):
    modelled = load("").modelled
    assert (modelled[NIST], modelled["CONFIG_MBEDTLS_ECP_FIXED_POINT_OPTIM"]) == ("y", "n")
    assert modelled["CONFIG_COMPILER_OPTIMIZATION_DEBUG"] == "y"


@pytest.mark.parametrize(
    "text",
    [
        f"{NIST}=n",
        f"# {NIST} is not set\n",
        f"\ufeff{NIST}=n\r\n",
        f"  {NIST}=n \t\r\n\r\n",
        f"{NIST}=n # too large\n",
        f"{NIST}=\n",
        f"{NIST}=y\n{NIST}=n\n",
    ],
)
def test_the_ways_to_turn_an_option_off(load, text):
    assert load(text).modelled[NIST] == "n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{NIST}M=n", f"did you mean {NIST}"),
        ("CONFIG_MBEDTSL_ECP_NIST_OPTIM=n", f"did you mean {NIST}"),
        ("CONFIG_ECP_NIST_OPTIM=n", f"did you mean {NIST}"),
        ("CONFIG_mbedtls_ecp_nist_optim=n", f"did you mean {NIST}"),
        ("CONFIG_COMPILER_OPTIMISATION_SIZE=y", "did you mean CONFIG_COMPILER_OPTIMIZATION_SIZE"),
        (f"{NIST} = n", "no space around"),
        (f"#{NIST} is not set", "Kconfig reads only"),
        (f'{NIST}="n"', "takes y or n"),
        (f"{NIST}=N", "takes y or n"),
        ("CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=100", "takes 512 to 16384"),
        ("CONFIG_MBEDTLS_CHACHAPOLY_C=y", "it needs CONFIG_MBEDTLS_POLY1305_C=y"),
        ("CONFIG_MBEDTLS_HKDF_C=n", f"{TLS13} turns it on"),
        ("CONFIG_MBEDTLS_CMAC_C=n", "CONFIG_ESP_WIFI_MBEDTLS_CRYPTO turns it on"),
        ("<<<<<<< HEAD", "expected CONFIG_NAME=value"),
    ],
)
def test_what_kconfig_would_drop_is_an_error_with_its_line(load, line, message):
    with pytest.raises(UsageError, match=rf"sdkconfig\.defaults:2: .*{message}"):
        load(f"{TLS13}=y\n{line}\n")


def test_the_command_line_has_the_last_word_also_in_a_choice(load):
    size, perf = "CONFIG_COMPILER_OPTIMIZATION_SIZE", "CONFIG_COMPILER_OPTIMIZATION_PERF"
    modelled = load(f"{NIST}=y\n{size}=y\n", f"{NIST}=n", f"{perf}=y").modelled
    assert (modelled[NIST], modelled[size], modelled[perf]) == ("n", "n", "y")


def test_other_options_are_recorded_but_no_string_is(load):
    sdkconfig = load(
        'CONFIG_WIFI_PASSWORD="hunter2"\nCONFIG_SPIRAM=y\nCONFIG_FREERTOS_HZ=1000\n'
        "CONFIG_ESP_WIFI_MBEDTLS_CRYPTO=y\nCONFIG_MBEDTLS_HARDWARE_AES=n\n"
    )
    assert sdkconfig.recorded["CONFIG_FREERTOS_HZ"] == "1000"
    assert "hunter2" not in str(sdkconfig.recorded)
    assert sdkconfig.unmodelled == {"CONFIG_SPIRAM": "y", "CONFIG_MBEDTLS_HARDWARE_AES": "n"}


def test_a_malformed_line_is_not_echoed(load):
    with pytest.raises(UsageError) as error:
        load('CONFIG_WIFI_PASSWORD = "hunter2"')
    assert "hunter2" not in str(error.value)


@given(st.lists(st.sampled_from([NIST, TLS13, "=", "y", "n", '"', "#", " ", "\n", "\\", "²"])))
def test_any_text_is_resolved_or_refused(pieces):
    try:
        modelled = resolve(list(parse("".join(pieces), "sdkconfig"))).modelled
    except UsageError as error:
        assert str(error).startswith("sdkconfig:")  # noqa: PT017
    else:
        assert modelled[NIST] in ("y", "n")
