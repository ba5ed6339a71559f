from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("telegram", "0001_initial")]

    operations = [migrations.AddField("outgoing", "leg", models.PositiveSmallIntegerField(null=True))]
