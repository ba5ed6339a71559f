import os

import pytest
from django.core.management.commands import flush

from tests import services
from tests.isolation import ROOT


def pytest_itemcollected(item):
    if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
        item.add_marker("database")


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
