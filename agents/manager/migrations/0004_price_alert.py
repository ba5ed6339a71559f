from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("manager", "0003_theses_and_reports")]

    operations = [
        migrations.CreateModel(
            name="PriceAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ticker", models.CharField(max_length=12)),
                ("units", models.BigIntegerField()),
                ("rising", models.BooleanField()),
            ],
        ),
    ]
