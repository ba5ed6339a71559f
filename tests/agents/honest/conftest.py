from tests.fakes.model import model  # noqa: F401
from tests.scene import scene  # noqa: F401
