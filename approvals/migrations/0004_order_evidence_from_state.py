from ast import literal_eval
from typing import Any

from django.db import migrations


def move(apps: Any, schema_editor: Any) -> None:
    """From two rows of `installation.Record`, which name an order by (card, revision, leg)."""
    stored = apps.get_model("installation", "Record").objects.filter(key__startswith="broker.")
    values = dict(stored.values_list("key", "value"))
    orders, earlier = apps.get_model("approvals", "OrderRow"), apps.get_model("approvals", "EarlierOrder")

    def rows(number: int, revision: int, leg: int) -> Any:
        return orders.objects.filter(number=number, revision=revision, leg=leg)

    for key in values.get("broker.rests") or ():
        rows(*key).update(remainder_due=True)
    for key, numbers in (values.get("broker.earlier") or {}).items():
        for row in rows(*literal_eval(key)):
            for number in numbers:
                earlier.objects.get_or_create(order=row, broker_number=number)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0003_order_evidence"), ("installation", "0001_initial")]
    operations = [migrations.RunPython(move, migrations.RunPython.noop)]
