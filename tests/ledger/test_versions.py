from contextlib import suppress

import pytest
from django.db import transaction

from approvals.execution.opening import open_account
from installation import clock
from ledger import records, writers
from ledger.book import Entry, EntryKind


@pytest.mark.django_db(transaction=True)
def test_the_kept_book_follows_every_entry_and_none_that_was_rolled_back():
    open_account(cash=100)
    assert records.load_book() is records.load_book()
    last = Entry(EntryKind.DEPOSIT, clock.now(), cash=1)
    with suppress(ZeroDivisionError), transaction.atomic():
        writers.append(Entry(EntryKind.DEPOSIT, last.at, cash=50), 2, None)
        writers.append(last, 3, None)
        assert records.load_book().cash == 151
        raise ZeroDivisionError
    assert records.load_book().cash == 100
    writers.append(Entry(EntryKind.DEPOSIT, last.at, cash=20), 2, None)
    writers.append(last, 3, None)
    assert records.load_book().cash == 121
