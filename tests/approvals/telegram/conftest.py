from tests.fakes.bot_api import bot_api, start_bot  # noqa: F401
