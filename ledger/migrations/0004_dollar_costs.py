"""Count shares in millionths, and give US shares that were booked in won their cost in dollars."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import migrations

from installation import append_only
from installation.clock import day_of
from market.money import NO_DOLLARS, SHARE, Money
from market.venues import US


def forwards(apps: Any, schema_editor: Any) -> None:
    append_only.remove(schema_editor.connection.alias)  # `migrate` puts the triggers back
    schema_editor.execute(f"UPDATE ledger_bookentry SET millionths = millionths * {SHARE}")
    entries = apps.get_model("ledger", "BookEntry").objects
    by_ticker: dict[str, dict[int, Any]] = defaultdict(dict)
    for row in entries.exclude(quantity=0).order_by("version"):
        by_ticker[row.ticker][row.version] = row
    levels = apps.get_model("market", "Level").objects.filter(symbol="USDKRW", value__gt=0).order_by("day")
    quoted = (
        apps.get_model("market", "StoredQuote").objects.filter(usd_krw__gt=0).order_by("fetched_at").last()
    )
    if not (quoted or levels.exists()):
        return  # the cost stays in won until the next buy, and the stop goes by won

    def rate_on(moment: datetime) -> Decimal:
        level = levels.filter(day__lte=day_of(moment)).last() or levels.first()
        return Decimal(f"{level.value:.4f}") if level else quoted.usd_krw

    for ticker in US.among(by_ticker):
        _add_dollars(by_ticker[ticker], rate_on)
        entries.bulk_update(by_ticker[ticker].values(), ["rate", "usd_price", "usd_cost"], batch_size=100)


def _add_dollars(rows: dict[int, Any], rate_on: Callable[[datetime], Decimal]) -> None:
    undone = {row.reverses for row in rows.values()}
    shares, cost = 0, NO_DOLLARS
    for row in rows.values():
        row.rate = rate_on(row.at)
        row.usd_price = Money.from_won(row.price, row.rate)
        if row.reverses in rows:
            row.usd_cost = -rows[row.reverses].usd_cost
        elif row.cost < 0 < shares:
            row.usd_cost = -cost.part(min(-row.quantity, shares), shares)
        else:
            row.usd_cost = Money.from_won(row.cost, row.rate)
        if not row.reverses and row.version not in undone:
            shares, cost = shares + row.quantity, cost + row.usd_cost


class Migration(migrations.Migration):
    dependencies = [("ledger", "0003_dollars_and_accounts"), ("market", "0001_initial")]

    # Only a restore goes back, and it has emptied the tables first.
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
