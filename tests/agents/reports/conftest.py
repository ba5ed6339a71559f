from tests.history import history  # noqa: F401
from tests.scene import scene  # noqa: F401
