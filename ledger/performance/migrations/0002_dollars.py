from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("performance", "0001_initial")]

    operations = [
        migrations.AddField("valuation", "dollars", models.FloatField(default=0)),
        migrations.AddField("valuation", "rate", models.FloatField(null=True)),
    ]
