import pytest

from tests.support.esp_idf_project import CMAKE, SETTINGS, options_of, write


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.delenv("IDF_PATH", raising=False)
    files = {"CMakeLists.txt": CMAKE, "joulegate.toml": SETTINGS, "sdkconfig.defaults": ""}
    write(tmp_path / "product", files)
    return tmp_path / "product"


@pytest.fixture
def load(root):
    """The options of a project with this sdkconfig.defaults, or with these files."""

    def load(files="", *settings, toml="", **options):
        files = {"sdkconfig.defaults": files} if isinstance(files, str) else files
        write(root, files | {"joulegate.toml": SETTINGS + toml})
        return options_of(root, *settings, **options)

    return load
