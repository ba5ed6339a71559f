from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_dollars_and_accounts")]

    operations = [
        migrations.AlterField(
            "message",
            "kind",
            models.CharField(
                choices=[
                    ("text", "Text"),
                    ("note", "Note"),
                    ("card", "Card"),
                    ("fill", "Fill"),
                    ("fault", "Fault"),
                    ("report", "Report"),
                    ("todo", "Todo"),
                ],
                max_length=6,
            ),
        ),
    ]
