from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from installation.problems import Problem
from trading_room.management.commands.replay import pairs_of

MOST_STOCKS = 20


class Command(BaseCommand):
    help = "뒷날의 봉을 잘라 내 가며, 규칙이 미래를 엿보는지 검사합니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("rule", help="규칙 이름. 내 규칙은 데이터 폴더 rules/ 안의 파일 이름")
        parser.add_argument("--bars", type=Path, help="검사할 봉. 없으면 무작위로 만든 가격")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", dest="pairs")

    def handle(self, *, rule: str, bars: Path | None, pairs: list[str], **options: Any) -> None:
        from agents.rules import catalogue, lookahead
        from market.files.daily import read_daily
        from market.files.intraday import read_bars
        from trading_room.replay import walks

        found = catalogue.find(rule.removesuffix(".py"))
        values = found.values(pairs_of(pairs))
        if found.chart is None:
            self.stdout.write(f"{found.name}: 봉을 읽지 않고 그날의 비중만 보므로 미래를 엿볼 수 없습니다.")
            return
        read, invent = (read_daily, walks.daily) if found.daily else (read_bars, walks.minutes)
        known: dict[str, Any] = read(bars) if bars else invent(5, 1000)
        finding = lookahead.check(found, values, dict(list(known.items())[:MOST_STOCKS]))
        if peek := finding.peek:
            run = known[peek.ticker]
            when: list[date] = [
                (run.date_of if found.daily else run.end_of)(at) for at in (peek.kept - 1, peek.bar)
            ]
            raise Problem(
                f"{found.name}: 미래를 엿봅니다. {peek.ticker}의 봉을 {when[0]}까지만 주면 {when[1]}의 신호가 달라집니다."
            )
        if not finding.signals:
            raise Problem(
                f"{found.name}: 신호가 하나도 없어 검사하지 못했습니다. 신호가 나오는 봉을 --bars로 주세요."
            )
        self.stdout.write(
            f"{found.name}: {finding.cuts:,}번 잘라 봐도 신호 {finding.signals:,}개가 그대로입니다."
        )
