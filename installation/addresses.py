"""Where an outside service is reached."""

import os


def base_url(variable: str, default: str) -> str:
    """The environment variable's address, else the default, with no slash at the end."""
    return (os.environ.get(variable) or default).rstrip("/")
