"""A git repository that is only read: its commits, and copies of them in the cache."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from joulegate.cache import digest
from joulegate.errors import RigFault, UsageError
from joulegate.files import write_atomically
from joulegate.options.release import exported_esp_idf
from joulegate.paths import cache_dir
from joulegate.programs import output_of, without_repository
from joulegate.records.setup import Source

_DEADLINE_S = 600
_ALL = ("",)
_SUBMODULE = "160000 "
# Each of these would leave out files, or write into the user's own .git.
_OFF = ("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse")


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        try:
            git_dir = _git(folder, "rev-parse", "--absolute-git-dir")
            up = _git(folder, "rev-parse", "--show-cdup")
        except RigFault as error:
            raise UsageError(f"git finds no commits of {folder}: {error}") from error
        return cls((folder / up).resolve(), Path(git_dir))

    def commit(self, revision: str) -> Source:
        try:
            name = self._ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            subject = self._ask("log", "-1", "--no-show-signature", "--format=%s", name, "--")
        except RigFault as error:
            raise UsageError(f"{self.top} has no commit {revision}{self._if_shallow()}") from error
        return Source(commit=name, subject=subject)

    def parents(self, commit: str) -> list[str]:
        return self._ask("rev-parse", f"{commit}^@").split()

    def fork_point(self, one: str, other: str) -> str | None:
        try:
            return self._ask("merge-base", one, other)
        except RigFault:  # which is how git says that they share no history
            return None

    def line(self, first: str, last: str) -> list[str]:
        """The commits from one to the other, each a parent of the next. First parents win."""
        listed = self._ask("rev-list", "--ancestry-path", "--parents", f"{first}..{last}", "--")
        parents = {commit: rest for commit, *rest in map(str.split, listed.splitlines())}
        if last not in parents:
            raise UsageError(f"{first[:7]} does not come before {last[:7]}{self._if_shallow()}")
        line = [last]
        while line[-1] != first:
            line.append(
                next(each for each in parents[line[-1]] if each in parents or each == first)
            )
        return line[::-1]

    @contextmanager
    def checkout(self, commit: str, only: tuple[str, ...] = _ALL) -> Iterator[Path]:
        """A folder with the commit's files whose paths begin with `only`, while the block lasts.

        It is used again, so that git writes only what differs, and ESP-IDF builds only that.
        """
        home = cache_dir() / "checkouts" / digest(str(self.git_dir), *only)[:16]
        for number in count():
            try:
                held = FileLock(home / f"{number}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held:
                try:
                    self._copy(commit, home / str(number), only)
                except RigFault as error:
                    raise UsageError(f"commit {commit[:7]} cannot be used: {error}") from error
                yield home / str(number)
            return

    def add_generated_files(self, commit: str, folder: Path) -> None:
        """Mbed TLS commits them for a release and deletes them after it, so take the last one's."""
        try:
            release = self._ask("describe", "--tags", "--abbrev=0", commit)
            deleted = self._ask(
                "diff", "--name-only", "--no-renames", "--diff-filter=D", release, commit, "--"
            )
            ignored = _git(folder, "check-ignore", "--stdin", stdin=deleted)
        except RigFault:  # there is no release, or nothing is ignored
            return
        for name in ignored.splitlines():
            if name.endswith((".c", ".h")):
                write_atomically(folder / name, self._ask("show", f"{release}:{name}") + "\n")

    def _copy(self, commit: str, folder: Path, only: tuple[str, ...] = _ALL) -> None:
        """The folder is a repository with an index alone, so git can tell what it ignores."""
        folder.mkdir(parents=True, exist_ok=True)
        form = self._ask("rev-parse", "--show-object-format")
        _git(folder, "init", "--quiet", "--template=", f"--object-format={form}")
        (folder / ".git" / "index.lock").unlink(missing_ok=True)  # of a run that was killed
        ours = [f"--git-dir={self.git_dir}", f"--work-tree={folder}"]
        ours += [word for name in _OFF for word in ("-c", f"{name}=false")]

        def git(*arguments: str, stdin: str = "") -> str:
            index = str(folder / ".git" / "index")
            return _git(folder, *ours, *arguments, stdin=stdin, GIT_INDEX_FILE=index)

        git("read-tree", "--reset", commit)
        git("clean", "-ffdxq")
        entries = (each.partition("\t") for each in git("ls-files", "--stage", "-z").split("\0"))
        wanted = {path: facts for facts, _, path in entries if path and path.startswith(only)}
        git("checkout-index", "--force", "--index", "-z", "--stdin", stdin="\0".join(wanted))
        if only == _ALL and self.top != self.git_dir:
            self._link_ignored(folder)
        for path, facts in wanted.items():
            if facts.startswith(_SUBMODULE):
                self._copy_submodule(path, facts.split()[1], folder / path)

    def _link_ignored(self, folder: Path) -> None:
        """Such as a header with secrets. No commit has them, and any build may need them."""
        ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
        names = _git(self.top, "ls-files", *ignored, "-z").split("\0")
        linked = []
        for name in (each.removesuffix("/") for each in names if each):
            link = folder / name
            is_ours = link.parent.resolve().is_relative_to(folder.resolve())
            if is_ours and link.parent.is_dir() and not os.path.lexists(link):
                link.symlink_to(self.top / name)
                linked.append(f"/{glob.escape(name)}\n")
        write_atomically(folder / ".git" / "info" / "exclude", "".join(linked))

    def _copy_submodule(self, path: str, commit: str, folder: Path) -> None:
        if not (self.top / path / ".git").exists():
            shutil.rmtree(folder)  # what an earlier run put there may be of another commit
            return
        submodule, esp_idf = self.around(self.top / path), exported_esp_idf()
        if not esp_idf or esp_idf.resolve() != submodule.top:
            submodule._copy(submodule.commit(commit).commit, folder)
        elif commit != submodule.commit("HEAD").commit:
            raise RigFault(
                f"its {path} is another ESP-IDF than the one that this shell builds with"
            )

    def _if_shallow(self) -> str:
        is_shallow = self._ask("rev-parse", "--is-shallow-repository") == "true"
        return "; the clone is shallow, so run `git fetch --unshallow`" * is_shallow

    def _ask(self, *arguments: str) -> str:
        return _git(self.top, f"--git-dir={self.git_dir}", *arguments)


def _git(folder: Path, *arguments: str, stdin: str = "", **variables: str) -> str:
    environment = without_repository() | variables
    return output_of(["git", *arguments], folder, _DEADLINE_S, stdin, environment).strip()
