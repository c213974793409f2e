from tests.support.board_project import board, project  # noqa: F401
