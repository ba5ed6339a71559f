from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# The sentences by which an order's next step was recognised before it had a code.
CODES = {
    "장이 열리면 가격을 다시 확인하고 주문합니다.": "until_the_open",
    "증권사에 연결되지 않았습니다.": "delayed",
    "주문이 접수됐는지 아직 모릅니다. 다시 보내지 않고 증권사에 확인하고 있습니다.": "unknown",
}


def fill_in(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    rows = apps.get_model("approvals", "OrderRow").objects.using(schema_editor.connection.alias)
    active = rows.filter(state__in=["waiting", "sending", "working", "unknown"])
    # The approvals of one command were recorded at one moment.
    for pk, note, approved_at in list(active.values_list("pk", "note", "approval__at")):
        rows.filter(pk=pk).update(batch=approved_at.isoformat(), note_code=CODES.get(note, ""))


class Migration(migrations.Migration):
    dependencies = [("approvals", "0001_initial")]

    operations = [
        migrations.AddField("orderrow", "note_code", models.CharField(default="", max_length=40)),
        migrations.AddField("orderrow", "batch", models.CharField(default="", max_length=40)),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
