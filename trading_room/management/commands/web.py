from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from trading_room.running.web import add_address_arguments


class Command(BaseCommand):
    help = "서버 모드: 화면과 WebSocket만 실행합니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        from trading_room.running import parts, server

        with parts.one_part():
            from trading_room.running import pool  # only now is psycopg known to be installed

            pool.share_connections()
            server.serve_pages(port, host)
