import pytest

from joulegate.build.mbedtls import project_tree
from joulegate.config.project import load_project

PATCH = """--- a/library/aes.c
+++ b/library/aes.c
@@ -1,2 +1,2 @@
-int aes;
+int patched;
 int last;"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_a_patch_applies_however_its_lines_end(tmp_path, monkeypatch, line_end, end):
    monkeypatch.setenv("JOULEGATE_CACHE", str(tmp_path / "cache"))
    for name, text in {
        "tree/include/mbedtls/build_info.h": '#define MBEDTLS_VERSION_STRING "3.6.5"\n',
        "tree/library/aes.c": "int aes;\nint last;\n",
        "joulegate.toml": '[firmware]\nmbedtls = "tree"\npatches = ["a.patch"]\n',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "a.patch").write_text(PATCH + end, newline=line_end)
    tree = project_tree(load_project(start=tmp_path))
    assert (tree.root / "library/aes.c").read_text() == "int patched;\nint last;\n"
