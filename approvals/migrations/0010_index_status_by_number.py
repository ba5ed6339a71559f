from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0009_index_page_searches"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["status", "number"], name="approvals_p_status_e99831_idx"),
        ),
    ]
