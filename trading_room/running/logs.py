import logging
import re

from django.conf import settings

from installation import secrets

PASSWORD_IN_URL = re.compile(r"(?<=://)([^/:@\s]*):[^@\s]+@")
TOKEN_IN_QUERY = re.compile(r"(?<=[?&]token=)[^&\s\"']+")


class RedactingFormatter(logging.Formatter):
    """Takes secrets out of the finished line, so tracebacks and other libraries' messages are covered."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        line = secrets.redact(super().format(record)).replace(settings.SECRET_KEY, "[secret]")
        return TOKEN_IN_QUERY.sub("[secret]", PASSWORD_IN_URL.sub(r"\1:[secret]@", line))
