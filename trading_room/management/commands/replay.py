import gc
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import DatabaseError
from msgspec import json
from msgspec.structs import replace

from installation.problems import Problem
from installation.wording import signed_percent, won
from ledger.terms import DEFAULT_CASH
from market import listing

if TYPE_CHECKING:
    from trading_room.replay.result import Result

FILLS_SHOWN = 10
WARNINGS_SHOWN = 5


def amount(text: str) -> int:
    return int(text.replace(",", "").removesuffix("원"))


def _listed_etfs(tickers: Iterable[str]) -> set[str]:
    """Replay needs no installation, and makes no database. The result says which ETFs it knew of."""
    if not (settings.DATABASE_URL or any(settings.HOME.glob("*.sqlite3"))):
        return set()
    try:
        return listing.etfs(tickers)
    except DatabaseError:
        return set()


class Command(BaseCommand):
    help = "지난 분봉으로 같은 규칙, 안건, 장부를 돌려 봅니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bars", type=Path, required=True, help="1분봉이나 5분봉(CSV, gzip CSV, Parquet)"
        )
        parser.add_argument("--plans", type=Path, help="종목별 목표 비중(CSV, xlsx, JSON)")
        parser.add_argument("--cash", type=amount, default=DEFAULT_CASH, help="시작 현금(원)")
        parser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", dest="pairs", help="예: ema_fast=9"
        )
        parser.add_argument(
            "--etf",
            action="append",
            default=[],
            metavar="CODE",
            dest="etfs",
            help="저장된 종목 목록에 없는 ETF",
        )
        parser.add_argument("--json", action="store_true", help="결과를 JSON으로만 출력")

    def handle(self, *, bars: Path, plans: Path | None, cash: int, pairs: list[str], **options: Any) -> None:
        from rich.console import Console
        from rich.progress import Progress

        from market.files.intraday import read_bars
        from market.files.plans import read_plans
        from trading_room.replay import result, setup
        from trading_room.replay.engine import Replay

        if loose := [pair for pair in pairs if "=" not in pair]:
            raise Problem(f"--set은 ema_fast=9처럼 KEY=VALUE로 적어 주세요: {loose[0]}")
        values = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs)}
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("분봉 읽는 중", total=None)
            # A replay makes millions of values and hardly a cycle, so collect rarely.
            gc.set_threshold(100_000)
            known = read_bars(bars)
            built = setup.build(known, read_plans(plans) if plans else None, cash, values)
            etfs = {*options.get("etfs", ()), *_listed_etfs(known)} & set(known)
            replay = Replay(known, replace(built, etfs=frozenset(etfs)))
            gc.freeze()
            outcome = result.run(
                replay,
                lambda done, total: bar.update(task, description="리플레이", completed=done, total=total),
            )
        if options["json"]:
            self.stdout.write(json.encode(outcome.as_json()).decode())
        else:
            self.summarise(outcome, len(replay.setup.plans))

    def summarise(self, result: "Result", tickers: int) -> None:
        from rich.console import Console
        from rich.table import Column, Table

        console = Console(file=self.stdout._out, markup=False, highlight=False)
        days = len(result.curve)
        console.print(
            f"{result.curve[0][0]} ~ {result.curve[-1][0]} · {days}거래일 · {tickers}종목 · 시작 {won(result.start_cash)}"
        )
        totals = Table("", Column("규칙 기반", justify="right"), Column("사서 보유", justify="right"))
        totals.add_row("최종 자산", won(result.equity), won(result.buy_and_hold))
        totals.add_row(
            "수익률",
            *(signed_percent(result.gain_pct(each)) for each in (result.equity, result.buy_and_hold)),
        )
        totals.add_row(
            "최대 낙폭", *(signed_percent(result.drawdown_pct(holding)) for holding in (False, True))
        )
        console.print(totals)
        console.print(
            f"신호 {result.signals:,} · 안건 {result.cards:,}(하루 {result.cards / days:.1f}) · 체결 {len(result.fills):,} · "
            f"가격이 움직여 다시 물음 {result.bounced:,} · 수수료와 세금 {won(result.costs)}"
        )
        if result.fills:
            numbers = (Column(name, justify="right") for name in ("수량", "가격"))
            fills = Table("안건", "시각", "종목", "구분", *numbers, title="마지막 체결", title_justify="left")
            for fill in result.fills[-FILLS_SHOWN:]:
                when, side = fill["time"][:16].replace("T", " "), "매수" if fill["side"] == "BUY" else "매도"
                fills.add_row(
                    f"{fill['proposal']}번",
                    when,
                    fill["ticker"],
                    side,
                    f"{fill['quantity']:,}",
                    won(fill["price"]),
                )
            console.print(fills)
        for warning in result.warnings[:WARNINGS_SHOWN]:
            console.print(f"주의: {warning}")
        console.print("가정", *(f"· {line}" for line in result.assumptions), sep="\n")
