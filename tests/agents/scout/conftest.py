from datetime import timedelta

import pytest

from agents.scout.models import Channel, Message, Sample
from agents.scout.sources.post import Post
from agents.scout.steps import polling, sifting
from installation import clock
from tests.fakes.model import model  # noqa: F401
from tests.scene import scene  # noqa: F401


class Newsroom:
    def channel(self, name="owl"):
        return Channel.objects.get_or_create(name=name)[0]

    def post(self, text, channel="owl", ago=timedelta(), backfilled=False):
        """Store a post and put it through the free steps."""
        number = Message.objects.count() + 1
        polling.store(self.channel(channel), [Post(channel, number, clock.now() - ago, text)], backfilled)
        sifting.sift()
        return Message.objects.get(number=number)

    def record(self, hits, misses=0, pending=0, channel="owl", days_ago=10):
        old = self.post("지난 글", channel, timedelta(days=days_ago))
        Sample.objects.bulk_create(
            Sample(message=old, channel=old.channel, ticker=str(index), called_at=old.posted_at, hit=hit)
            for index, hit in enumerate([True] * hits + [False] * misses + [None] * pending)
        )


@pytest.fixture
def news(scene):  # noqa: F811
    return Newsroom()
