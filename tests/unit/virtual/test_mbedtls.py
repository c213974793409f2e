"""Getting mbedTLS by git, from a repository made here."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from joulegate.build.mbedtls import BUNDLED, Tree, fetch
from joulegate.errors import RigFault, UsageError


@pytest.fixture
def release(tmp_path, monkeypatch):
    source = tmp_path / "source"
    (source / "include" / "mbedtls").mkdir(parents=True)
    (source / "include/mbedtls/build_info.h").write_text('#define MBEDTLS_VERSION_STRING "3.6.5"\n')
    (source / "library").mkdir()
    (source / "library" / "aes.c").write_text("int aes;\n")

    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@joulegate.test"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=source, text=True)

    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "-m", "Release")
    pinned = {"commit": git("rev-parse", "HEAD").strip(), "digest": Tree(source).digest}
    (source / "library" / "aes.c").write_text("int later;\n")
    git("commit", "--quiet", "-am", "Later")

    (only_git := tmp_path / "bin").mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(only_git))
    monkeypatch.setenv("JOULEGATE_CACHE", str(tmp_path / "cache"))
    return replace(BUNDLED["v5.5.4"], repository=source.as_uri(), **pinned)


def test_without_cargo_git_fetches_the_pinned_commit(release):
    tree = fetch(release)
    assert (tree.root / "library" / "aes.c").read_text() == "int aes;\n"
    assert tree.version == "3.6.5"


def test_other_content_is_refused_and_not_kept(release):
    for _ in range(2):
        with pytest.raises(RigFault, match=r"cargo: not installed\s+git: its content hash is"):
            fetch(replace(release, digest="0" * 64))


def test_an_edit_to_the_cached_tree_is_refused(release):
    (fetch(release).root / "library" / "aes.c").write_text("int edited;\n")
    with pytest.raises(UsageError, match="has been edited"):
        fetch(release)


@pytest.mark.parametrize("name", ["table.inc", "ports/fast.h", "../../beside.h", "mbedtls/a.def"])
def test_whatever_a_source_includes_is_part_of_the_tree(release, tmp_path, name):
    root = tmp_path / "source"
    (root / "library" / "aes.c").write_text('#include "first.inc"\n')
    (root / "library" / "first.inc").write_text(f' # include "{name}"\n')
    included = root / ("include" if name.startswith("mbedtls") else "library") / name
    included.parent.mkdir(exist_ok=True)
    included.write_text("1")
    before = Tree(root).digest
    included.write_text("2")
    assert Tree(root).digest != before
