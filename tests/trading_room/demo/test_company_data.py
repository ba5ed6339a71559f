from dataclasses import replace
from datetime import date, timedelta

import pytest

from installation import clock
from market.models import DailyBar, Flow
from market.view import MarketView
from trading_room.demo.invented import invent
from trading_room.demo.seeds import company_data
from trading_room.demo.stage import Demo


@pytest.fixture
def demo(db):
    world = invent(date(2026, 12, 22))
    bars = [*world.earlier, *world.abroad.daily]
    DailyBar.objects.bulk_create(bar for bar in bars if bar.day > date(2026, 7, 1))
    now = clock.at(world.earlier[-1].day - timedelta(days=14), 10)
    return Demo(world, {}, now - timedelta(days=60), now, now)


def test_every_invented_company_has_plausible_and_plainly_fictional_figures(demo):
    company_data.seed(demo)
    view = MarketView(demo.now)
    for company in demo.world.instruments:
        assert 5 < view.ratio(company.code).per < 100
        assert len(view.statements(company.code)) >= 5 and len(view.flows(company.code)) == 5
    stories = [story for company in demo.world.instruments for story in view.news(company.code)]
    assert stories and all("지어낸" in story.source and not story.url for story in stories)


def test_nothing_is_invented_about_real_companies(demo):
    company_data.seed(replace(demo, world=replace(demo.world, invented=False)))
    assert not Flow.objects.exists()
