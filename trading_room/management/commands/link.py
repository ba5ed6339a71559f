from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from trading_room.access.links import sign_in_link
from trading_room.running.web import DEFAULT_PORT


class Command(BaseCommand):
    help = "비밀번호 없이 들어가는 링크를 새로 만듭니다. 1시간 동안 쓸 수 있습니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="up을 실행한 포트")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        self.stdout.write(sign_in_link(port))
