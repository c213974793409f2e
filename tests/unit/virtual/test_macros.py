"""What the options become in mbedTLS's configuration."""

import re
from dataclasses import replace

import pytest

from joulegate.build.bundled.macros import config_header
from joulegate.chips import CHIPS
from joulegate.config.options import Options
from joulegate.config.project import load_project
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.paths import ASSETS


def sdkconfig(*options):
    return load_sdkconfig(load_project(Options(sdkconfig_set=options), ASSETS))


def defined(header):
    return set(re.findall(r"#define (\w+)", header))


@pytest.mark.parametrize("major", [3, 4])
def test_only_a_chip_whose_accelerator_is_modelled_gets_it(major):
    accelerated = {
        name
        for name, chip in CHIPS.items()
        if "MBEDTLS_MPI_EXP_MOD_ALT"
        in defined(config_header(replace(sdkconfig(), chip=chip), major))
    }
    assert accelerated == {"esp32"}


def test_on_version_4_an_option_reaches_psa_and_what_is_gone_is_not_named():
    on, off = (
        config_header(sdkconfig(f"CONFIG_MBEDTLS_ECP_DP_SECP384R1_ENABLED={value}"), 4)
        for value in "yn"
    )
    assert defined(on) - defined(off) == {"PSA_WANT_ECC_SECP_R1_384"}
    assert "#undef PSA_WANT_ECC_SECP_R1_384" in off
    assert "ECP_DP_" not in on
