from tests.fakes.model import model  # noqa: F401
from tests.fakes.model_providers import provider  # noqa: F401
from tests.scene import scene  # noqa: F401
