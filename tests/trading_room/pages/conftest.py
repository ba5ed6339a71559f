from tests.scene import scene  # noqa: F401
