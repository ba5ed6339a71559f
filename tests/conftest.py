import os
import pickle
import shutil
from datetime import date
from zipfile import ZipFile

import pytest
from django.core.management.commands import flush
from filelock import FileLock

from installation import clock
from ledger import versions
from tests import services
from tests.isolation import ROOT

# What the two databases do differently: locks, constraints, backups, upgrades, and the SQL of every page.
ON_POSTGRESQL = (
    "tests/released/",
    "tests/approvals/test_races.py",
    "tests/approvals/broker/test_kills.py",
    "tests/approvals/broker/test_upgrade.py",
    "tests/trading_room/running/test_jobs.py",
    "tests/trading_room/upkeep/",
    "tests/installation/test_queries.py",
    "tests/trading_room/pages/test_paging.py",
    "tests/trading_room/pages/test_query_counts.py",
    "tests/market/sources/test_names.py",
)


def pytest_itemcollected(item):
    if item.nodeid.startswith(ON_POSTGRESQL) and not item.get_closest_marker("processes"):
        item.add_marker("postgresql")


@pytest.fixture
def demo(db, settings, tmp_path_factory, worker_id):
    """The invented demo as it opens on a holiday. It is staged once a run, and loaded from then on."""
    from trading_room.demo import invented, stage
    from trading_room.upkeep import archive

    run = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    tables, files, described = run / "demo.zip", run / "demo-home", run / "demo.pickle"
    settings.DEMO = True
    with FileLock(run / "demo.lock"):
        if described.exists():
            with ZipFile(tables) as saved:
                archive.fill(saved, archive.tables_after(archive.migrations_of(saved)))
            shutil.copytree(files, settings.HOME, dirs_exist_ok=True)
            staged = pickle.loads(described.read_bytes())
        else:
            staged = stage.stage(invented.invent(date(2026, 12, 25)))
            archive.write(tables)
            shutil.copytree(settings.HOME, files)
            described.write_bytes(pickle.dumps(staged))
    clock.simulate(staged.now)
    return staged


@pytest.fixture(scope="session")
def shared():
    """The folder of real samples beside the checkout, with data/ and cases/ in it."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real samples are not here")
    return folder


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    """Every test has an empty data folder of its own."""
    settings.HOME = tmp_path_factory.mktemp("home")
    return settings.HOME


@pytest.fixture(autouse=True)
def no_book_from_another_test():
    versions.forget()


@pytest.fixture(autouse=True)
def no_clock_from_another_test():
    yield
    clock.simulate(None)


@pytest.fixture
def owner(db, django_user_model):
    return django_user_model.objects.create_user("owner", password="correct horse battery")


@pytest.fixture
def owner_client(client, owner):
    client.force_login(owner, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def postgres():
    """An empty PostgreSQL server. Redis is installed wherever this is given."""
    if not services.are_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "server mode's tests need PostgreSQL and Redis"
        )
    with services.Postgres() as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def flush_past_append_only_triggers():
    """Transactional tests end by emptying every table, which the triggers refuse."""
    handle = flush.Command.handle

    def handle_without_triggers(self, **options):
        from installation import append_only

        append_only.remove()
        handle(self, **options | {"inhibit_post_migrate": True})  # nothing reads permissions back
        append_only.install()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flush.Command, "handle", handle_without_triggers)
        yield
