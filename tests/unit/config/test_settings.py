import pytest

from joulegate.config.project import load_project
from joulegate.errors import UsageError

SETTINGS = """\
[firmware]
esp_idf = "5.5.4"
workloads = ['main\\crc.c']

[matrix]
keys = ["prime256v1", "RSA-2048", "P-384"]
mhz = [240]

[rigs.virtual]
kind = "virtual"
tolerance = "0.5 %"
"""


def load(folder, text, encoding="utf-8"):
    (folder / "joulegate.toml").write_bytes(text.encode(encoding))
    (folder / "tests").mkdir()
    return load_project(start=folder / "tests")


def test_a_file_saved_on_windows_with_other_spellings_reads_as_a_clean_one(tmp_path):
    project = load(tmp_path, SETTINGS.replace("\n", "\r\n"), "utf-8-sig")
    assert project.settings.matrix.keys == ["secp256r1", "rsa2048", "secp384r1"]
    assert project.settings.firmware.esp_idf == "v5.5.4"
    assert project.settings.firmware.workloads == [tmp_path / "main" / "crc.c"]
    assert project.rig.tolerance == 0.005
    assert project.baseline_path == tmp_path / "tests" / "baselines" / "virtual.json"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tolerance", "tolerence", ":11: unknown setting tolerence; did you mean tolerance"),
        ("[matrix]", "[Matrix]", ":5: unknown setting Matrix; did you mean matrix"),
        ('"P-384"', '"secp348r1"', ":6: unknown key secp348r1; did you mean secp384r1"),
        ("[240]", "[200]", ":7: mhz: no chip runs Wi-Fi at 200 MHz"),
        ("[240]", "[]", ":7: mhz: .*at least 1 item"),
        ("[240]", "[240, 240]", ":7: mhz: 240 is there twice"),
        ('"P-384"', '"secp256r1"', ":6: keys: secp256r1 is there twice"),
        ('"0.5 %"', "0.5", ":11: tolerance: 0.5 is not a percentage"),
        ('kind = "virtual"', 'kind = "vitrual"', ":10: unknown kind vitrual; did you mean virtual"),
        ('kind = "virtual"', "", ":9: .*kind"),
        ('"5.5.4"', "5.5.4", "line 2"),
    ],
)
def test_a_mistake_is_given_with_its_line(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=rf"joulegate\.toml.*{message}"):
        load(tmp_path, SETTINGS.replace(old, new))


def test_utf16_is_refused_by_name(tmp_path):
    with pytest.raises(UsageError, match="save the file as UTF-8"):
        load(tmp_path, SETTINGS, "utf-16")


def test_a_huge_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="larger than the limit of 1,024 KiB"):
        load(tmp_path, "#" * 2_000_000)
