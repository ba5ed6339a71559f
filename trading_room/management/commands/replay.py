import gc
from argparse import ArgumentParser
from collections.abc import Collection, Iterable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import DatabaseError
from msgspec import json
from msgspec.structs import replace

from installation import clock
from installation.problems import Problem
from installation.wording import signed_percent, won
from ledger.terms import DEFAULT_CASH
from market import listing
from market.view import MarketView

if TYPE_CHECKING:
    from market.daily import DailyBars
    from trading_room.replay.result import Result

FILLS_SHOWN = 10
WARNINGS_SHOWN = 5


def amount(text: str) -> int:
    return int(text.replace(",", "").removesuffix("원"))


def pairs_of(pairs: list[str]) -> dict[str, str]:
    if loose := [pair for pair in pairs if "=" not in pair]:
        raise Problem(f"--set은 ema_fast=9처럼 KEY=VALUE로 적어 주세요: {loose[0]}")
    return {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs)}


def add_period(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--first", type=date.fromisoformat, default=date.min, help="일봉의 시작일. 예: 2024-01-02"
    )
    parser.add_argument("--last", type=date.fromisoformat, default=date.max, help="일봉의 종료일")


def stored_days(tickers: Collection[str] | None) -> "dict[str, DailyBars]":
    from market.daily import stored_daily
    from trading_room.upkeep.database import migrate

    if _is_installed():
        migrate()
        if stored := stored_daily(MarketView(clock.now()), tickers):
            return stored
    raise Problem("저장된 일봉이 없습니다. --bars로 파일을 주세요.")


def _is_installed() -> bool:
    return bool(settings.DATABASE_URL or any(settings.HOME.glob("*.sqlite3")))


def listed_etfs(tickers: Iterable[str]) -> set[str]:
    """Replay needs no installation, and makes no database. The result says which ETFs it knew of."""
    if not _is_installed():
        return set()
    try:
        return listing.etfs(tickers)
    except DatabaseError:
        return set()


class Command(BaseCommand):
    help = "지난 일봉이나 분봉으로 같은 규칙, 안건, 장부를 돌려 봅니다."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bars", type=Path, help="일봉, 1분봉, 5분봉(CSV, gzip CSV, Parquet). 없으면 저장된 일봉"
        )
        parser.add_argument("--strategy", help="계획에 적지 않은 종목의 규칙. 일봉은 trend, 분봉은 vwap_ema")
        add_period(parser)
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

    def handle(
        self, *, bars: Path | None, plans: Path | None, cash: int, pairs: list[str], **options: Any
    ) -> None:
        from rich.console import Console
        from rich.progress import Progress

        from agents.rules.catalogue import own_names
        from market.daily import is_daily
        from market.files.daily import read_any_bars
        from market.files.plans import read_plans
        from trading_room.replay import result, setup

        values, period = pairs_of(pairs), (options.get("first", date.min), options.get("last", date.max))
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("봉 읽는 중", total=None)
            # A replay makes millions of values and hardly a cycle, so collect rarely.
            gc.set_threshold(100_000)
            known: dict[str, Any] = read_any_bars(bars) if bars else stored_days(None)
            if is_daily(known):
                known = setup.with_past(known, *period)
            elif period != (date.min, date.max):
                raise Problem("--first와 --last는 일봉에만 씁니다.")
            strategy = options.get("strategy") or ("trend" if is_daily(known) else "vwap_ema")
            built = setup.build(
                known, read_plans(plans, own_names()) if plans else None, cash, values, strategy
            )
            etfs = {*options.get("etfs", ()), *listed_etfs(known)} & set(known)
            replay = result.replay_of(known, replace(built, etfs=frozenset(etfs), first=period[0]))
            gc.freeze()
            outcome = result.run(
                replay,
                lambda done, total: bar.update(task, description="리플레이", completed=done, total=total),
            )
        if options["json"]:
            self.stdout.write((json.encode(outcome.as_json()) + b"\n").decode())
        else:
            self.summarise(outcome, len(replay.setup.plans))

    def summarise(self, result: "Result", tickers: int) -> None:
        from rich.console import Console
        from rich.table import Column, Table

        from trading_room.replay import verdict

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
        console.print(*verdict.lines(result.assess()), sep="\n")
        console.print(
            f"신호 {result.signals:,} · 안건 {result.cards:,}(하루 {result.cards / days:.1f}) · 체결 {len(result.fills):,} · "
            f"승인 확인 {result.confirmations:,} · 가격이 움직여 다시 물음 {result.bounced:,} · 수수료와 세금 {won(result.costs)}"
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
        if (more := len(result.warnings) - WARNINGS_SHOWN) > 0:
            console.print(f"주의가 {more:,}건 더 있습니다. --json으로 모두 볼 수 있습니다.")
        console.print("가정", *(f"· {line}" for line in result.assumptions), sep="\n")
