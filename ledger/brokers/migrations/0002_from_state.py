from typing import Any

from django.db import migrations

COPIED = (
    "mode",
    "taken_at",
    "book_version",
    "compared_at",
    "agreed_at",
    "first_seen_at",
    "confirmed",
    "asked_on",
)


def move(apps: Any, schema_editor: Any) -> None:
    """From the JSON in three rows of `installation.Record`."""
    stored = apps.get_model("installation", "Record").objects.filter(key__startswith="broker.")
    values = dict(stored.values_list("key", "value"))
    since, failure = values.get("broker.trouble") or (None, "")
    wanted = bool(values.get("broker.reconcile"))
    if since or wanted:
        facts = {"failing_since": since, "failure": failure, "reconciliation_wanted": wanted}
        apps.get_model("brokers", "BrokerConnection").objects.update_or_create(pk=1, defaults=facts)
    if not (seen := values.get("broker.snapshot")):
        return
    difference = seen["difference"] or {"shares": {}, "cash": None}
    facts = {name: seen[name] for name in COPIED}
    facts |= {"cash": seen["balance"]["cash"], "cash_difference": difference["cash"]}
    snapshot, _ = apps.get_model("brokers", "BrokerSnapshot").objects.update_or_create(pk=1, defaults=facts)
    held, gaps = seen["balance"]["holdings"], difference["shares"]
    snapshot.positions.all().delete()
    for ticker in dict.fromkeys([*held, *gaps, *seen["disputed"]]):
        snapshot.positions.create(
            **held.get(ticker, {"ticker": ticker}),
            difference=gaps.get(ticker, 0),
            disputed=ticker in seen["disputed"],
        )


class Migration(migrations.Migration):
    dependencies = [("brokers", "0001_initial"), ("installation", "0001_initial")]
    operations = [migrations.RunPython(move, migrations.RunPython.noop)]
