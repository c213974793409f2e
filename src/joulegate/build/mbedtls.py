"""The Mbed TLS source that a project builds with: fetched, checked and patched."""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from joulegate.cache import cached, digest, digest_files, included_by
from joulegate.config.project import Project
from joulegate.errors import RigFault, UsageError
from joulegate.files import MIB, read_text
from joulegate.options.release import not_at_hand
from joulegate.options.sdkconfig import Sdkconfig, load_sdkconfig
from joulegate.programs import output_of, without_repository

IN_ESP_IDF = Path("components", "mbedtls", "mbedtls")
_DOWNLOAD_DEADLINE_S = 600

# From 4.0 the cryptography is a project of its own, whose folders changed again in 4.1.
_CRYPTO = "tf-psa-crypto"
_CRYPTO_SOURCES = ("core", "dispatch", "extras", "platform", "utilities", "drivers/builtin/src")
PARTS = ("include", "library", _CRYPTO)
"""The folders of a tree that a build reads. Before 4.0 it has not the last."""
_SOURCE_FOLDERS = ("library", *(f"{_CRYPTO}/{name}" for name in _CRYPTO_SOURCES))
_HEADER_FOLDERS = ("include", f"{_CRYPTO}/include", f"{_CRYPTO}/drivers/builtin/include")
_NO_PART_OF_IT = ("3rdparty", "../port")
"""No rig builds with the first. The second is ESP-IDF's drivers, which Espressif's fork names."""
_GENERATED_IN_4 = ("error.c", "psa_crypto_driver_wrappers.h", "tf_psa_crypto_config_check_user.h")
"""One of the files that each of its generators makes."""


@dataclass(frozen=True)
class Release:
    """Two ways to the same source, and the hash that both must have."""

    crate: str
    crate_version: str
    repository: str
    commit: str
    digest: str


_3_6_5 = Release(
    # Espressif's Rust bindings carry the same commit as ESP-IDF's submodule.
    crate="mbedtls-rs-sys",
    crate_version="0.4.0",
    repository="https://github.com/espressif/mbedtls.git",
    commit="ffb280bb63c78bfec1e1ab55040671768c85c923",
    digest="5aabfcd8fee441b2345a8543954c205383198201eca3f18e623a24a4e6577da2",
)
BUNDLED = dict.fromkeys(("v5.3.5", "v5.4.4", "v5.5.4"), _3_6_5)
"""The releases of ESP-IDF whose Mbed TLS can be fetched."""


@dataclass(frozen=True)
class Tree:
    root: Path

    @property
    def source_folders(self) -> list[Path]:
        """They hold the library's own headers too."""
        return [folder for name in _SOURCE_FOLDERS if (folder := self.root / name).is_dir()]

    @property
    def header_folders(self) -> list[Path]:
        """Those that a program needs."""
        return [folder for name in _HEADER_FOLDERS if (folder := self.root / name).is_dir()]

    @property
    def parts(self) -> list[str]:
        """The folders in `root` that hold all that its hash covers."""
        return [name for name in PARTS if name != _CRYPTO or self.major == 4]

    @cached_property
    def sources(self) -> dict[Path, str]:
        """Each C file of the library, with its hash."""
        files = sorted(file for folder in self.source_folders for file in folder.glob("*.c"))
        return {file: digest_files(self.root, [file]) for file in files}

    @cached_property
    def headers(self) -> set[Path]:
        """With whatever else they or the sources include."""
        headers = {file for folder in self.source_folders for file in folder.glob("*.h")}
        headers |= {file for folder in self.header_folders for file in folder.rglob("*.h")}
        included = included_by([*self.sources, *headers], self.header_folders)
        apart = [os.path.normpath(self.root / name) for name in _NO_PART_OF_IT]
        return headers | {file for file in included if not any(map(file.is_relative_to, apart))}

    @cached_property
    def headers_digest(self) -> str:
        return digest_files(self.root, self.headers)

    @property
    def digest(self) -> str:
        return digest(self.headers_digest, *self.sources.values())

    @cached_property
    def version(self) -> str:
        header = self.root / "include" / "mbedtls" / "build_info.h"
        text = read_text(header) if header.is_file() else ""
        match = re.search(r'#define\s+MBEDTLS_VERSION_STRING\s+"((3\.6|4)\.[^"]*)"', text)
        if not match or not self.sources:
            raise UsageError(
                f"{self.root} is not an Mbed TLS 3.6 tree or a 4.x one, with include/ and library/"
            )
        if match[2] == "4":
            self._check_whole()
        return match[1]

    @property
    def major(self) -> int:
        return int(self.version[0])

    def _check_whole(self) -> None:
        """A plain clone of upstream's repository is not."""
        if not (self.root / _CRYPTO / "core").is_dir():
            lacks = f"the submodule {_CRYPTO}"
        else:
            names = {file.name for file in (*self.sources, *self.headers)}
            missing = ", ".join(name for name in _GENERATED_IN_4 if name not in names)
            lacks = missing and f"generated files, such as {missing}"
        if lacks:
            raise UsageError(
                f"{self.root} lacks {lacks}; use the archive of a release, such as "
                f"mbedtls-4.1.0.tar.bz2, or ESP-IDF's {IN_ESP_IDF}, which have all of it"
            )

    @property
    def label(self) -> str:
        """The version as records hold it. The hash tells a patched tree from a plain one."""
        return f"{self.version} ({self.digest[:8]})"


def project_tree(project: Project) -> Tree:
    """`--mbedtls-src`, joulegate.toml's tree or ESP-IDF's own, with joulegate.toml's patches."""
    firmware = project.settings.firmware
    root = project.options.mbedtls_src or firmware.mbedtls
    tree = Tree(root) if root else release_tree(load_sdkconfig(project))
    return _patched(tree, firmware.patches) if tree.version and firmware.patches else tree


def release_tree(sdkconfig: Sdkconfig) -> Tree:
    """The one that the project's ESP-IDF has. Another release's would measure something else."""
    release, esp_idf = sdkconfig.release, sdkconfig.esp_idf
    if release in BUNDLED:
        return fetch(BUNDLED[release])
    if not esp_idf:
        raise not_at_hand(release)
    tree = Tree(esp_idf / IN_ESP_IDF)
    if not tree.sources:
        raise UsageError(
            f"ESP-IDF {release} in {esp_idf} lacks its Mbed TLS; there, run "
            f"`git submodule update --init --recursive {IN_ESP_IDF}`"
        )
    return tree


def fetch(release: Release) -> Tree:
    tree = Tree(cached("mbedtls", release.digest, lambda into: _download(release, into)))
    if tree.digest != release.digest:
        raise UsageError(f"{tree.root} has been edited: delete it, and use --mbedtls-src on a copy")
    return tree


def _download(release: Release, into: Path) -> None:
    failures = []
    for program, route in (("cargo", _from_crate), ("git", _from_git)):
        try:
            if not shutil.which(program):
                raise RigFault("not installed")
            route(release, into)
            if (found := Tree(into).digest) != release.digest:
                raise RigFault(f"its content hash is {found}, not {release.digest}")
        except RigFault as failure:
            failures.append(f"{program}: {failure}")
            shutil.rmtree(into, ignore_errors=True)
        else:
            return
    raise RigFault("\n  ".join(["cannot get mbedTLS; --mbedtls-src takes a local tree", *failures]))


def _from_crate(release: Release, into: Path) -> None:
    # From the root folder, which is inside no Cargo project.
    _run(["cargo", "info", f"{release.crate}@{release.crate_version}"], Path(into.anchor))
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    unpacked = f"registry/src/*/{release.crate}-{release.crate_version}/mbedtls"
    if not (found := next(home.glob(unpacked), None)):
        raise RigFault(f"it left no {unpacked} in {home}")
    shutil.copytree(found, into)


def _from_git(release: Release, into: Path) -> None:
    into.mkdir()
    _run(["git", "init", "--quiet"], into)
    _run(["git", "fetch", "--quiet", "--depth=1", release.repository, release.commit], into)
    _run(["git", "checkout", "--quiet", "FETCH_HEAD"], into)
    shutil.rmtree(into / ".git")


def _read_patch(path: Path) -> str:
    """With the line ends that git needs, whatever an editor or a browser has made of them."""
    return read_text(path, 16 * MIB).replace("\r\n", "\n").removesuffix("\n") + "\n"


def _patched(tree: Tree, paths: list[Path]) -> Tree:
    patches = {path: _read_patch(path) for path in paths}

    def make(into: Path) -> None:
        shutil.copytree(tree.root, into, ignore=shutil.ignore_patterns(".git"))
        if Tree(into).digest != tree.digest:
            raise UsageError(f"{tree.root} changed while it was being copied; run again")
        for path, patch in patches.items():
            try:
                _run(["git", "apply", "--ignore-whitespace", "-"], into, patch)
            except RigFault as failure:
                raise UsageError(f"{path} does not apply to mbedTLS: {failure}") from failure

    return Tree(cached("mbedtls", digest(tree.digest, *patches.values()), make))


def _run(command: list[str], folder: Path, stdin: str = "") -> None:
    # Inside another repository, git would act on that one instead.
    environment = without_repository() | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    output_of(command, folder, _DOWNLOAD_DEADLINE_S, stdin, environment)
