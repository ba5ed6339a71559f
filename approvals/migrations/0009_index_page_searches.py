from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0008_evening_orders"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["number", "tickers"], name="approvals_p_number_4bf041_idx"),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["kind", "raised_at"], name="approvals_p_kind_3889f1_idx"),
        ),
    ]
