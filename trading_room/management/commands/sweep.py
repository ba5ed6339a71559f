from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from msgspec import json

from installation.problems import Problem
from trading_room.management.commands.replay import add_period, listed_etfs, pairs_of, stored_days

COSTS = {"commission_pct", "us_commission_pct", "price_band_pct"}


class Command(BaseCommand):
    help = "일봉 규칙의 설정을 앞선 해로 고르고 다음 해로 시험합니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bars", type=Path, help="일봉 파일. 없으면 저장된 일봉")
        parser.add_argument(
            "--strategy", "--rule", default="trend", help="trend, breakout, band 또는 내 규칙"
        )
        parser.add_argument(
            "--set",
            "--range",
            action="append",
            default=[],
            metavar="KEY=RANGE",
            dest="pairs",
            help="예: fast=10:50:10",
        )
        parser.add_argument(
            "--ticker", action="append", default=[], metavar="CODE", dest="tickers", help="이 종목만"
        )
        add_period(parser)
        parser.add_argument("--workers", type=int, help="프로세스 수. 없으면 코어 수")
        parser.add_argument("--json", action="store_true", help="결과를 JSON으로만 출력")

    def handle(
        self, *, bars: Path | None, strategy: str, pairs: list[str], tickers: list[str], **options: Any
    ) -> None:
        from rich.console import Console
        from rich.progress import Progress

        from agents.rules import catalogue
        from market.files.daily import read_daily
        from trading_room.replay import panel, setup, sweep

        if options["workers"] is not None and not 1 <= options["workers"] <= 61:
            raise Problem("--workers는 1에서 61 사이여야 합니다.")
        rule, given = catalogue.find(strategy), pairs_of(pairs)
        settings = sweep.settings_of(rule, {name: text for name, text in given.items() if name not in COSTS})
        terms = setup.build([], values={name: text for name, text in given.items() if name in COSTS})
        known = read_daily(bars) if bars else stored_days(tickers or None)
        if missing := sorted(set(tickers) - set(known)):
            raise Problem(f"{missing[0]} 종목의 일봉이 없습니다.")
        known = setup.within(
            {ticker: known[ticker] for ticker in tickers or known}, options["first"], options["last"]
        )
        swept = sweep.Sweep.of(
            panel.lay_out(known, terms.trading, terms.cards, listed_etfs(known)), rule, settings
        )
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("설정 탐색", total=len(settings))
            found = swept.run(options["workers"], lambda done: bar.update(task, completed=done))
        self.stdout.write(json.encode(found).decode() if options["json"] else "\n".join(_summary(found)))


def _summary(found: dict[str, Any]) -> list[str]:
    from trading_room.replay import verdict

    tested, hindsight = found["out_of_sample"], found["hindsight"]
    return [
        f"고를 때 보지 않은 기간 {tested['first']} ~ {tested['last']} · {found['tickers']:,}종목",
        *verdict.lines(tested),
        "",
        *(
            f"{' ~ '.join(fold['tested_on'])}  {fold['label']}  {fold['gain_pct']:+.1f}% (보유 대비 {fold['excess_pct']:+.1f}%p)"
            for fold in found["folds"]
        ),
        f"지금 같은 방법으로 고르면: {found['latest']['label']}",
        f"다 지나고 고른 최고(성적이 아닙니다): {hindsight['label']}, 보유 대비 {hindsight['excess_pct']:+.1f}%p",
        *(f"주의: {warning}" for warning in found["warnings"]),
    ]
