"""The one entry point behind `trading-room`, `python manage.py` and `./run`."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "trading_room.settings")
    if sys.argv[1:2] == ["demo"]:
        os.environ["TRADING_ROOM_DEMO"] = "1"

    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)
