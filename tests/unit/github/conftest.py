from tests.support.github_api import github  # noqa: F401
