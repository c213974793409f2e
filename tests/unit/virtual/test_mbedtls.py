"""Choosing a tree of mbedTLS, and getting it by git from a repository made here."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from joulegate.build.mbedtls import BUNDLED, IN_ESP_IDF, Tree, fetch, release_tree
from joulegate.config.project import load_project
from joulegate.errors import RigFault, UsageError
from joulegate.options.sdkconfig import load_sdkconfig
from joulegate.paths import ASSETS

CRYPTO = "tf-psa-crypto"
GENERATED = f"{CRYPTO}/core/psa_crypto_driver_wrappers.h"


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


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def four(tmp_path):
    """Laid out as 4.1 is, in an ESP-IDF."""
    root = tmp_path / IN_ESP_IDF
    write(root / "include/mbedtls/build_info.h", '#define MBEDTLS_VERSION_STRING "4.1.0"\n')
    write(root / "library/error.c")
    write(root / GENERATED, '#include "../../../port/driver.h"\n')
    write(root / CRYPTO / "core/tf_psa_crypto_config_check_user.h")
    for name in ("extras/pk.c", "drivers/builtin/src/aes.c", "programs/demo.c"):
        write(root / CRYPTO / name)
    return root


def test_version_4_has_its_cryptography_among_its_sources(four):
    tree = Tree(four)
    assert (tree.version, tree.major) == ("4.1.0", 4)
    assert {source.name for source in tree.sources} == {"error.c", "pk.c", "aes.c"}
    before = tree.digest
    write(four / CRYPTO / "include/psa/crypto.h")
    assert Tree(four).digest != before


def test_a_copy_of_espressifs_fork_is_the_same_tree_without_esp_idfs_drivers(four, tmp_path):
    write(four.parent / "port/driver.h")
    assert Tree(shutil.copytree(four, tmp_path / "a/copy")).digest == Tree(four).digest


def test_a_plain_clone_of_version_4_is_told_what_it_lacks(four):
    (four / GENERATED).unlink()
    with pytest.raises(UsageError, match=r"generated files, such as psa_crypto_driver_wrappers\.h"):
        _ = Tree(four).version
    shutil.rmtree(four / CRYPTO)
    with pytest.raises(UsageError, match=f"lacks the submodule {CRYPTO}; use the archive"):
        _ = Tree(four).version


def on(release, esp_idf=None):
    return replace(load_sdkconfig(load_project(start=ASSETS)), release=release, esp_idf=esp_idf)


@pytest.mark.parametrize("release", ["v5.3.5", "v5.4.4", "v5.5.4"])
def test_a_release_with_the_bundled_commit_needs_no_esp_idf(release):
    assert release_tree(on(release)).label == "3.6.5 (5aabfcd8)"


def test_any_other_release_builds_with_its_own_tree_or_not_at_all(four, tmp_path):
    assert release_tree(on("v6.0.2", tmp_path)).root == four
    with pytest.raises(UsageError, match=r"ESP-IDF v5\.5\.5, which is not on .* --mbedtls-src"):
        release_tree(on("v5.5.5"))
    shutil.rmtree(four)
    with pytest.raises(UsageError, match=r"v6\.0\.2 in .* `git submodule update"):
        release_tree(on("v6.0.2", tmp_path))
