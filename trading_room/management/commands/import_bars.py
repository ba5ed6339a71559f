import json
import signal
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from installation.wording import won
from market.files.table import cells


class Command(BaseCommand):
    help = "CSV, xlsx, Parquet 파일에서 지난 시세(일봉, 1분봉, 5분봉)를 가져옵니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="20 MB 이하의 시세 파일")
        parser.add_argument("--ticker", metavar="CODE", help="파일에 종목코드가 없거나 한 종목만 가져올 때")
        parser.add_argument("--dry-run", action="store_true", help="읽어 보기만 하고 저장하지 않습니다")
        parser.add_argument("--json", action="store_true", dest="as_json", help="결과를 JSON으로 출력합니다")

    def handle(
        self, *args: Any, file: str, ticker: str | None, dry_run: bool, as_json: bool, **_: Any
    ) -> None:
        from market.files.history import read_history
        from trading_room.imports.history import save

        try:
            code = cells.code(ticker) if ticker else ""
        except cells.BadCell as error:
            raise CommandError(f"--ticker '{cells.excerpt(ticker or '')}': {error}") from None
        history = read_history(file, code)
        if not dry_run:
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            try:
                save(history)
            except KeyboardInterrupt:
                raise CommandError(
                    "도중에 멈춰 일부만 저장했습니다. 같은 명령을 다시 실행해 주세요."
                ) from None
            finally:
                signal.signal(signal.SIGTERM, before)
        if as_json:
            summary = {
                "rows": history.count,
                "first": history.first.isoformat(),
                "last": history.last.isoformat(),
                "last_close": history.last_close,
                "skipped": history.skipped,
            }
            self.stdout.write(json.dumps(summary))
            for note in history.notes:
                self.stderr.write(note)
            return
        many = len(history.rows) > 1
        self.stdout.write(
            f"{'일봉' if history.daily else '분봉'} {history.count:,}행을 "
            f"{'읽었습니다(저장하지 않음)' if dry_run else '가져왔습니다'}. {history.first} ~ {history.last}, "
            f"{f'{len(history.rows):,}종목' if many else f'마지막 종가 {won(history.last_close)}'}, "
            f"건너뛴 행 {history.skipped:,}개"
        )
        for note in history.notes:
            self.stdout.write(f"· {note}")
