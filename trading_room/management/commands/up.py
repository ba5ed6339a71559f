from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from trading_room.running.web import add_address_arguments


class Command(BaseCommand):
    help = "오늘의 시장으로 Trading Room을 엽니다."
    needs_database = False  # migrated below, once it is certain that nobody else is using it

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        from trading_room.running import parts, server
        from trading_room.upkeep import database

        if settings.REDIS_URL:
            parts.supervise(port, host)
        else:
            server.reserve(port, host)
            database.migrate()
            server.serve(port, host)
