"""A hosted runner gets the project's ESP-IDF, here from a repository on this machine."""

import os
from pathlib import Path

import pytest

from joulegate.config.project import load_project
from joulegate.errors import RigFault
from joulegate.github import esp_idf
from joulegate.programs import output_of

MBEDTLS = "components/mbedtls/mbedtls"


def git(folder, *arguments):
    output_of(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments], folder, 60
    )


def repository(folder, file):
    folder.mkdir()
    (folder / file).write_text(folder.name)
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(folder, *command)
    return folder


@pytest.fixture
def project_on(tmp_path, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "protocol.file.allow", "VALUE_0": "always"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path))
    monkeypatch.setenv("IDF_PATH", "")
    upstream = repository(tmp_path / "upstream", "Kconfig")
    git(upstream, "submodule", "add", repository(tmp_path / "library", "LICENSE"), MBEDTLS)
    git(upstream, "commit", "-m", "Add the library")
    git(upstream, "tag", "v6.0.2")
    monkeypatch.setattr(esp_idf, "REPOSITORY", upstream.as_uri())

    def load(release):
        settings = f'firmware.esp_idf = "{release}"\nrigs.virtual.kind = "virtual"'
        (tmp_path / "joulegate.toml").write_text(settings)
        return load_project(start=tmp_path)

    return load


def test_a_release_comes_with_its_mbedtls(project_on):
    esp_idf.provide_esp_idf(project_on("v6.0.2"))
    assert Path(os.environ["IDF_PATH"], MBEDTLS, "LICENSE").read_text() == "library"


def test_a_bundled_release_needs_no_download(project_on):
    esp_idf.provide_esp_idf(project_on("v5.4.4"))
    assert not os.environ["IDF_PATH"]


def test_a_release_that_does_not_exist_is_named(project_on):
    with pytest.raises(RigFault, match=r"v6\.0\.9"):
        esp_idf.provide_esp_idf(project_on("v6.0.9"))
