from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lab", "0002_sweeps"),
    ]

    operations = [
        migrations.AddField(
            model_name="sweep",
            name="bars_digest",
            field=models.CharField(default="", max_length=64),
        ),
    ]
