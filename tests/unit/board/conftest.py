from tests.support.board_project import project  # noqa: F401
