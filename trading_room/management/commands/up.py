from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from trading_room.running.web import DEFAULT_PORT, LOOPBACK


class Command(BaseCommand):
    help = "오늘의 시장으로 Trading Room을 엽니다."
    needs_database = False  # migrated below, once it is certain that nobody else is using it

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--host", default=LOOPBACK, help="기본값은 이 컴퓨터에서만 접속됩니다.")

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        from trading_room.running import database, server

        server.reserve(port, host)
        database.migrate()
        server.serve(port, host)
