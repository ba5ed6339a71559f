from argparse import ArgumentParser
from datetime import date, datetime, time
from typing import Any

import msgspec
from django.core.management import BaseCommand, CommandError

from agents.dossier import stock
from installation import clock
from installation.problems import Problem
from market import listing
from market.dossier import collect
from market.venues import is_ticker
from market.view import MarketView

EARLIEST = date(1990, 1, 1)


class Command(BaseCommand):
    help = "한 종목에 대해 아는 것을 출처, 날짜와 함께 보여 줍니다. 계좌가 없어도 됩니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("code", metavar="CODE", help="종목 코드, 미국 티커 또는 이름")
        parser.add_argument("--fetch", action="store_true", help="먼저 자료를 새로 받습니다")
        parser.add_argument(
            "--as-of", metavar="DATE", help="그날(한국 시간)이 끝날 때 알 수 있던 것만. 예: 2025-03-01"
        )
        parser.add_argument("--json", action="store_true", help="JSON으로 출력합니다")

    def handle(
        self, *args: Any, code: str, fetch: bool, as_of: str | None, json: bool, **options: Any
    ) -> None:
        day, ticker = _day(as_of), _ticker(code)
        for failure in collect.fetch(ticker, day) if fetch else ():
            self.stderr.write(f"받지 못했습니다. {failure}")
        view = MarketView(min(clock.now(), datetime.combine(day, time.max, clock.KST)))
        found = stock.load(ticker, view)
        if json:
            whole = msgspec.to_builtins(found.facts) | {"history": found.history}
            self.stdout.write(msgspec.json.format(msgspec.json.encode(whole)).decode())
            return
        self.stdout.write(found.compact(quarters=12, stories=10))
        if not (fetch or found.facts.quarters or found.facts.description):
            self.stdout.write("--fetch를 붙이면 자료를 받아 옵니다.")


def _day(text: str | None) -> date:
    try:
        day = date.fromisoformat(text) if text else clock.today()
    except ValueError:
        raise CommandError("--as-of에는 2025-03-01 같은 날짜를 적어 주세요.") from None
    if day < EARLIEST:
        raise CommandError(f"--as-of는 {EARLIEST} 이후여야 합니다.")
    return min(day, clock.today())


def _ticker(text: str) -> str:
    """A ticker that no listing has yet is taken as typed."""
    listing.enlist_starter()
    try:
        return listing.find(text).code
    except Problem:
        if is_ticker(typed := text.strip().upper().replace("-", ".")):
            return typed
        raise
