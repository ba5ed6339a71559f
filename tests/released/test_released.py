"""What each release stored opens whole. A folder here is what `make.py` wrote at that commit."""

import gzip
import json
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps

from approvals import intake
from approvals.core.cards import Status
from installation import clock
from ledger.records import load_book
from market.money import Money
from tests.processes import Installation, ShiftedClock
from tests.released.make import figures
from trading_room.upkeep import archive
from trading_room.upkeep.restore import restore
from trading_room.upkeep.verify import verify

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/figures.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def recorded(release):
    return json.loads((release / "figures.json").read_text())


@each_release
def test_a_backup_comes_forward_with_the_same_equity_cost_and_return(release, transactional_db, owner_client):
    """A restore builds the release's own schema, fills it and migrates it, so on PostgreSQL this is its upgrade too."""
    then = recorded(release)
    try:
        clock.simulate(datetime.fromisoformat(then["at"]))
        restore(release / "backup.zip")
        assert figures(clock.now()) == then
        assert verify() == []
        assert load_book().position("NVDA").own_average == Money.dollars("100.01")  # filled a cent over
        with ZipFile(release / "backup.zip") as saved:
            rows = json.loads(saved.read(archive.MANIFEST))["rows"]
        now = {model._meta.db_table: model._base_manager.count() for model in apps.get_models()}
        assert [table for table, count in rows.items() if now[table] < count] == []
        cards = intake.cards()
        assert [card.status for card in cards[-3:]] == [Status.REJECTED, Status.OPEN, Status.OPEN]
        pages = [
            "/",
            "/book/",
            "/performance/",
            "/stocks/NVDA/",
            *(f"/cards/{card.number}/" for card in cards),
        ]
        assert [page for page in pages if owner_client.get(page).status_code != 200] == []
    finally:
        clock.simulate(None)


@each_release
@pytest.mark.processes
def test_a_database_file_is_upgraded_by_the_first_command(release, tmp_path):
    then = recorded(release)
    old = Installation(tmp_path, **ShiftedClock(tmp_path, datetime.fromisoformat(then["at"])).variables)
    old.home.mkdir()
    packed = (release / "trading-room.sqlite3.gz").read_bytes()
    (old.home / "trading-room.sqlite3").write_bytes(gzip.decompress(packed))
    verified = old.run("verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert f"{then['cash']:,}" in verified.stdout
    assert len(list((old.home / "backups").glob("*-upgrade.zip"))) == 1
