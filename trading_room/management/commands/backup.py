from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from trading_room.upkeep.backups import back_up


class Command(BaseCommand):
    help = "장부, 안건, 대화, 시세를 파일 하나로 백업합니다. 실행 중에도 됩니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("destination", nargs="?", type=Path, help="새 파일 또는 폴더 (기본: 백업 폴더)")

    def handle(self, *args: Any, destination: Path | None, **options: Any) -> None:
        self.stdout.write(str(back_up("manual", destination)))
