from django.db import migrations, models

import ledger.fields


class Migration(migrations.Migration):
    dependencies = [
        ("brokers", "0002_from_state"),
    ]

    operations = [
        migrations.AddField(
            model_name="brokerposition",
            name="exchange",
            field=models.CharField(default="", max_length=3),
        ),
        migrations.AddField(
            model_name="brokerposition",
            name="usd_cost",
            field=ledger.fields.DollarsField(default=ledger.fields.no_dollars),
        ),
        migrations.AddField(
            model_name="brokerposition",
            name="usd_price",
            field=ledger.fields.DollarsField(default=ledger.fields.no_dollars),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="cash_final_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="dollar_difference",
            field=ledger.fields.DollarsField(default=ledger.fields.no_dollars),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="dollars",
            field=ledger.fields.DollarsField(null=True),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="has_us",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="us_failure",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="brokersnapshot",
            name="usd_krw",
            field=models.DecimalField(decimal_places=4, max_digits=10, null=True),
        ),
    ]
