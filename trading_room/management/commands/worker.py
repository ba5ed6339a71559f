from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from trading_room.work.registry import QUEUES, Queue


class Command(BaseCommand):
    help = "서버 모드: 지정한 큐의 작업만 실행합니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)

    def handle(self, *args: Any, queues: list[Queue], **options: Any) -> None:
        from trading_room.running import parts

        with parts.one_part() as background:
            background.start_workers(queues)
            background.stopping.wait()
