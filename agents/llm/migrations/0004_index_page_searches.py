from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0003_prompt_too_long"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(fields=["mode", "-id", "outcome"], name="llm_modelca_mode_ec235f_idx"),
        ),
    ]
