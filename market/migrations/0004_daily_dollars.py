from typing import Any

from django.db import migrations, models
from django.db.models import F, OuterRef, Subquery

PRICES = ("open", "high", "low", "close")


def restate_dollars(apps: Any, schema_editor: Any) -> None:
    """US bars were stored in won at the last rate known by their day, so that rate gives the dollars back."""
    rates = apps.get_model("market", "Level").objects.filter(symbol="USDKRW", value__gt=0)
    rate = Subquery(rates.filter(day__lte=OuterRef("day")).order_by("-day").values("value")[:1])
    bars = apps.get_model("market", "DailyBar").objects.filter(
        ticker__gte="A"
    )  # KRX codes begin with a digit
    bars.update(**{f"usd_{name}": F(name) / rate for name in PRICES})


class Migration(migrations.Migration):
    dependencies = [("market", "0003_dossier")]

    operations = [
        *(migrations.AddField("dailybar", f"usd_{name}", models.FloatField(null=True)) for name in PRICES),
        migrations.RunPython(restate_dollars, migrations.RunPython.noop),
    ]
