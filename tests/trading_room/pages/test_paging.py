import pytest
from django.core.paginator import Paginator

from approvals.models import Message
from installation import clock
from trading_room.pages import paging

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("count", [0, 1, 5, 6, 23])
@pytest.mark.parametrize("page_of", [paging.long_page, paging.found_page])
def test_every_page_is_the_one_that_django_gives(rf, monkeypatch, page_of, count):
    monkeypatch.setattr(paging, "FEW", 6)
    Message.objects.bulk_create(
        Message(role="system", kind="note", text=text, at=clock.now()) for text in ["in", "out"] * count
    )
    rows = Message.objects.filter(text="in").order_by("-pk")
    for number in [*range(7), "x"]:
        ours, plain = page_of(rf.get("/", {"page": number}), rows, 5), Paginator(rows, 5).get_page(number)
        assert list(ours) == list(plain)
        assert (ours.number, ours.paginator.count) == (plain.number, count)
