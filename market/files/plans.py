"""The plans of a replay, from a table or JSON."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from installation.problems import Problem
from market.files.table import cells
from market.files.table.header import TICKER, Column
from market.files.table.reader import Row, Source, Table, as_text, from_sheets, read_table
from market.files.table.sheets import LIST_LIMIT, Sheet, decode, load

COLUMNS = (
    TICKER,
    Column("anchor", "목표비중 anchor 앵커 비중 anchorpct weight targetweight"),
    Column("strategy", "전략 strategy").optional(),
    Column("parameters", "설정 parameters params 파라미터 설정값").optional(),
    Column("stop_loss_pct", "손절 stoplosspct stoploss 손절률 손절폭 손절비율 stop").optional(),
    Column("target", "목표가 target targetprice 목표주가").optional(),
    Column("thesis", "투자논리 thesis 투자근거 논리").optional(),
)
# Unlike a table under a title in brackets, JSON goes on with a value.
JSON_START = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(\{|\[\s*([{"\]]|\d+[,\]]))')
PARAMETER = re.compile(r"""["']?(\w+)["']?\s*[=:]\s*(-?[\d.]+)""")
STRATEGIES = {
    "": "vwap_ema",
    "VWAPEMA": "vwap_ema",
    "규칙": "vwap_ema",
    "THESIS": "thesis",
    "장기보유": "thesis",
    "추세추종": "trend",
    "신고가돌파": "breakout",
    "비중유지": "band",
}


@dataclass(frozen=True)
class PlanRow:
    """`stop_loss_pct` is None where the file leaves it to the strategy's default, and 0 for no stop."""

    ticker: str
    anchor: Decimal
    strategy: str = "vwap_ema"
    stop_loss_pct: Decimal | None = None
    target: int | None = None
    thesis: str = ""
    parameters: tuple[tuple[str, str], ...] = ()
    names_strategy: bool = field(default=True, compare=False)


def read_plans(source: Source, own_rules: Collection[str] = ()) -> list[PlanRow]:
    """`own_rules` are names that a strategy may have besides the built-in ones."""
    table = _table(load(source, LIST_LIMIT))
    plans: dict[str, PlanRow] = {}
    rows = list(table)
    for row in rows:
        plan = _plan(row, own_rules)
        if plans.setdefault(plan.ticker, plan) != plan:
            raise row.problem("ticker", "같은 종목의 계획이 앞에 또 있습니다. 하나만 남겨 주세요.")
    total = sum(plan.anchor for plan in plans.values())
    if total > 100:
        raise Problem(f"목표비중의 합이 {total:f}%입니다. 100% 이하로 맞춰 주세요.")
    for row in rows:
        if total <= 1:
            _refuse_fraction(row, "anchor")
        _refuse_fraction(row, "stop_loss_pct")
    return list(plans.values())


def _plan(row: Row, own_rules: Collection[str]) -> PlanRow:
    anchor, stop, target = row.number("anchor"), row.number("stop_loss_pct"), row.number("target", whole=True)
    if anchor is None or not 0 <= anchor <= 100:
        raise row.problem("anchor", "0에서 100 사이의 %로 적어 주세요. 관심 종목은 0입니다.")
    if stop is not None and abs(stop) >= 100:
        raise row.problem("stop_loss_pct", "가격이 아니라 7처럼 100보다 작은 %로 적어 주세요.")
    if target is not None and target < 0:
        raise row.problem("target", "음수일 수 없습니다. 부호를 확인해 주세요.")
    written = cells.folded(row.text("strategy"))
    strategy = STRATEGIES.get(re.sub(r"[\W_]", "", written), written.lower())
    if strategy not in {*STRATEGIES.values(), *own_rules}:
        raise row.problem(
            "strategy", "vwap_ema, trend, breakout, band, thesis 또는 내 규칙의 파일 이름을 적어 주세요."
        )
    given = row.text("parameters")
    if PARAMETER.sub("", given).strip(" ,;{}"):
        raise row.problem("parameters", "fast=20 slow=60처럼 적어 주세요.")
    return PlanRow(
        ticker=row.read("ticker", cells.code),
        anchor=anchor,
        strategy=strategy,
        stop_loss_pct=None if stop is None else abs(stop),
        target=round(target) if target else None,
        thesis=row.text("thesis", longest=2000),
        parameters=tuple(PARAMETER.findall(given)),
        names_strategy=bool(written),
    )


def _refuse_fraction(row: Row, key: str) -> None:
    value = abs(row.number(key) or Decimal(0))
    if 0 < value < 1 and "%" not in row.cells[key] + row.table.header.unit(key):
        both = f"{float(value * 100):g}%인지 {float(value):g}%인지"
        raise row.problem(key, f"{both} 알 수 없습니다. 뒤에 %를 붙여 적어 주세요.")


def _table(data: bytes) -> Table:
    if not JSON_START.match(data[:200].replace(b"\0", b"")):
        return read_table(data, COLUMNS)
    try:
        records = _records(json.loads(decode(data)))
        json.dumps(records, ensure_ascii=False).encode()  # JSON can spell half a character; text cannot
    except json.JSONDecodeError as error:
        raise Problem(
            f"JSON {error.lineno}행 {error.colno}열의 문법이 틀렸습니다. 쉼표와 따옴표를 확인해 주세요."
        ) from None
    except (RecursionError, ValueError):
        records = []
    if not records or not all(isinstance(record, dict) for record in records):
        raise Problem('JSON은 [{"ticker": "005930", "anchor": 20}] 같은 계획의 목록이어야 합니다.')
    keys = list(dict.fromkeys(key for record in records for key in record))[:100]
    rows = [keys, *([_cell(record.get(key)) for key in keys] for record in records)]
    return from_sheets([Sheet(lambda: iter(rows))], COLUMNS, LIST_LIMIT)


def _cell(value: Any) -> str:
    return json.dumps(value) if isinstance(value, dict) else as_text(value)


def _records(document: Any) -> list[Any]:
    """A list of plans, that list under "plans", or a mapping from ticker to a plan or its anchor."""
    if isinstance(document, dict):
        document = [document] if "ticker" in document else document.get("plans", document)
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    return [
        {"ticker": ticker, **(plan if isinstance(plan, dict) else {"anchor": plan})}
        for ticker, plan in document.items()
    ]
