from tests.history import history  # noqa: F401
