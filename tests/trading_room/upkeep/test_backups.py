import json
from datetime import date, timedelta
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

from approvals.core.cards import Status
from approvals.execution.opening import add_account
from approvals.models import Message
from installation import clock, secrets
from installation.problems import Problem
from ledger import records
from ledger.models import BookEntry
from market.models import CalendarOverride
from tests.approvals.test_accounts import two_accounts
from tests.processes import Installation, ShiftedClock
from tests.scene import HYNIX, Scene
from trading_room.upkeep import archive, backups, database, rule_files
from trading_room.upkeep.restore import restore
from trading_room.upkeep.verify import verify


@pytest.fixture
def scene(transactional_db):
    scene = Scene()
    scene.hold()
    scene.approve(scene.sell(shares=3))
    scene.buy(HYNIX)
    CalendarOverride.objects.create(
        day=date(2026, 11, 19), opens="10:00", closes="16:30", note='수능 "\\u0000"'
    )
    yield scene
    clock.simulate(None)


def contents(path):
    with ZipFile(path) as saved:
        tables = [name for name in saved.namelist() if name != archive.MANIFEST]
        return {name[:-6]: [json.loads(line) for line in saved.read(name).splitlines()] for name in tables}


def assert_same_but_paused(original, restored):
    before, after = contents(original), contents(restored)
    assert after.pop("ledger_account") == [before.pop("ledger_account")[0] | {"paused": True}]
    chat_before, (*chat_after, paused, notice) = (
        before.pop("approvals_message"),
        after.pop("approvals_message"),
    )
    assert chat_after == chat_before
    assert "거래를 중지" in paused["text"]
    assert "복원했습니다" in notice["text"]
    for table, rows in before.items():  # text keys sort differently from one database to another
        assert sorted(after[table], key=str) == sorted(rows, key=str), table
    assert (len(before["ledger_bookentry"]), len(before["approvals_proposal"])) == (3, 3)


def rewritten(path, change):
    copy = path.with_name("changed.zip")
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return copy


def test_a_restore_brings_every_account_back_paused(scene):
    isa, toss = two_accounts()
    accounts, book, saved = records.load_accounts(), scene.book, backups.back_up("manual")
    add_account("미래", cash=5)
    restore(saved, replace=True)
    assert (records.load_accounts(), scene.book) == (accounts, book)
    assert (book.apart, book.of(isa).cash, book.of(toss).cash) == ({1}, 1_000_000, 3_000_000)
    assert records.load_account().paused and verify() == []


def test_a_restore_brings_everything_back_paused_and_keeps_what_it_replaced(scene):
    saved = backups.back_up("manual")
    scene.approve(scene.card(3))
    replaced = restore(saved, replace=True)
    assert_same_but_paused(saved, backups.back_up("manual"))
    assert len(contents(replaced)["ledger_bookentry"]) == 4
    assert verify() == []
    with pytest.raises(IntegrityError), transaction.atomic():
        BookEntry.objects.update(cash=0)
    assert not scene.approve(scene.card(3))[0].done
    assert scene.card(3).status is Status.OPEN


@pytest.mark.processes
def test_a_backup_moves_to_postgresql(scene, postgres, tmp_path):
    saved = backups.back_up("manual")
    elsewhere = Installation(
        tmp_path, DATABASE_URL=postgres.url, **ShiftedClock(tmp_path, clock.now()).variables
    )
    restored = elsewhere.run("restore", saved)
    assert "체결 2건" in restored.stdout, restored.stderr
    assert_same_but_paused(saved, elsewhere.run("backup").stdout.strip())


@pytest.mark.processes
def test_a_damaged_database_is_named_kept_and_restored_over(scene, tmp_path):
    saved = backups.back_up("manual")
    room = Installation(tmp_path, **ShiftedClock(tmp_path, clock.now()).variables)
    room.home.mkdir(exist_ok=True)
    file, garbage = room.home / "trading-room.sqlite3", b"what a failing disk left" * 500
    file.write_bytes(garbage)
    [line] = room.run("verify").stderr.splitlines()
    assert "손상" in line
    assert "--replace" in line
    cut = rewritten(saved, lambda name, data: b"" if "proposal" in name else data)
    assert "아무것도 바꾸지" in room.run("restore", cut, "--replace").stderr
    assert file.read_bytes() == garbage
    restored = room.run("restore", saved, "--replace")
    assert "체결 2건" in restored.stdout, restored.stderr
    assert [kept.read_bytes() for kept in room.home.glob("damaged-*.sqlite3")] == [garbage]


def test_an_upgrade_is_backed_up_first_and_that_older_backup_restores(scene):
    call_command("migrate", "llm", "zero", verbosity=0)
    database.migrate()
    database.migrate()
    [older] = backups.stored()
    assert older.reason == "upgrade"
    assert "llm_modelcall" not in contents(older.path)
    restore(older.path, replace=True)
    now = backups.back_up("manual")
    assert contents(now)["llm_modelcall"] == []
    assert_same_but_paused(older.path, now)


def test_a_bad_restore_says_why_and_changes_nothing(scene, tmp_path):
    def refusal(path, replace=True):
        with pytest.raises(Problem) as refused:
            restore(path, replace=replace)
        return str(refused.value)

    saved = backups.back_up("manual")
    (tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:2000])
    assert "--replace" in refusal(saved, replace=False)
    assert "없습니다" in refusal(tmp_path / "missing.zip")
    assert "손상" in refusal(tmp_path / "cut.zip")
    assert "새 버전" in refusal(
        rewritten(saved, lambda _, data: data.replace(b"0001_initial", b"9999_later"))
    )
    assert "손상" in refusal(rewritten(saved, lambda name, data: b"" if "proposal" in name else data))
    assert contents(backups.back_up("manual")) == contents(saved)
    with pytest.raises(IntegrityError), transaction.atomic():
        BookEntry.objects.all().delete()


def test_a_backup_holds_no_secret_and_is_the_owners_alone(scene, owner_client, owner, settings):
    secrets.put("DART_API_KEY", "0123-very-secret")
    saved = backups.back_up("manual")
    text = str(contents(saved))
    hidden = ("0123-very-secret", owner.password, owner_client.session.session_key, settings.SECRET_KEY)
    assert [secret for secret in hidden if secret in text] == []
    assert Message.objects.first().text[:5] in text
    assert saved.stat().st_mode & 0o077 == 0


def test_a_backup_never_overwrites_and_a_failed_one_leaves_nothing(db, tmp_path, monkeypatch):
    def full_disk(path):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(archive, "write", full_disk)
    with pytest.raises(OSError):
        backups.back_up("manual", tmp_path)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "mine.zip").touch()
    with pytest.raises(Problem, match="이미 있습니다"):
        backups.back_up("manual", tmp_path / "mine.zip")


def test_one_backup_a_day_and_only_automatic_ones_are_let_go(db, monkeypatch):
    monkeypatch.setattr(archive, "write", lambda path: None)
    for days_ago in range(1, 11):
        for reason in ("daily", "manual"):
            made = clock.now() - timedelta(days_ago)
            (backups.folder() / f"trading-room-{made:{backups.STAMP}}-{reason}.zip").touch()
    backups.back_up_once_a_day()
    backups.back_up_once_a_day()
    ages = [(backup.reason, (clock.today() - backup.made_at.date()).days) for backup in backups.stored()]
    assert [age for reason, age in ages if reason == "daily"] == list(range(7))
    assert [age for reason, age in ages if reason == "manual"] == list(range(1, 11))


def test_missing_rule_files_come_back_and_edited_ones_stay(home):
    (rules := home / "rules").mkdir()
    for name in ("lost", "edited"):
        (rules / f"{name}.py").write_text("then")
    with ZipFile(home / "saved.zip", "w") as saved:
        rule_files.add_to(saved)
        saved.writestr("rules/../outside.py", "no rule")
        found = rule_files.saved_in(saved)
    (rules / "lost.py").unlink()
    (rules / "edited.py").write_text("now")
    assert len(rule_files.put_back(found)) == 2
    assert {path.name: path.read_text() for path in home.rglob("*.py")} == {
        "lost.py": "then",
        "edited.py": "now",
    }
