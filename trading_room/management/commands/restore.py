from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, call_command


class Command(BaseCommand):
    help = "백업 파일에서 복원합니다. 거래는 중지된 채로 시작합니다."
    needs_database = False  # it may be damaged, so the restore opens it itself

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="이미 있는 계좌를 백업한 뒤 덮어씁니다.")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        from trading_room.upkeep.locks import lock
        from trading_room.upkeep.restore import restore

        with lock("data"):
            replaced = restore(file, replace=replace)
        if replaced:
            self.stdout.write(f"전에 있던 데이터: {replaced}")
        self.stdout.write("복원했습니다. 거래는 중지돼 있으니 대시보드에서 확인하고 재개하세요.")
        call_command("verify", stdout=self.stdout)
