from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_rules"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="logline",
            index=models.Index(fields=["ticker", "at"], name="agents_logl_ticker_4199be_idx"),
        ),
    ]
