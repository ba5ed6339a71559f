from decimal import Decimal

import pytest

from agents.dossier import portfolio as portfolio_dossier
from approvals import intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.telegram.layout import card_text
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.book import Book, Position
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Side
from market.names import starter
from market.view import MarketView
from tests.scene import EPIS, HYNIX, SAMSUNG

FORM = {"cash_floor_pct": "15", "max_weight_pct": "30", "text": ""}


@pytest.fixture
def cap(scene, owner_client):
    """With 20% of equity in one chip stock."""
    scene.hold(HYNIX, 40)

    def set_to(written):
        assert owner_client.post("/settings/principles/", FORM | {"theme_caps": written}).status_code == 302
        scene.approve(card := intake.cards()[-1])
        return card

    return set_to


def test_seven_chip_stocks_of_five_narrow_themes_are_one_exposure(scene):
    narrow = ("메모리·파운드리", "반도체 설계", "반도체 소재", "반도체 장비", "후공정·테스트")
    korean = [
        [each.code for each in starter() if each.theme == theme and each.market != "US"] for theme in narrow
    ]
    values = dict(
        zip([*(codes[0] for codes in korean), korean[0][1], korean[3][1]], [6] * 6 + [5], strict=True)
    )
    portfolio = Portfolio(Book(59, {ticker: Position(1, value) for ticker, value in values.items()}))
    assert "반도체 41%(7종목)" in portfolio_dossier.load(portfolio, MarketView(clock.now())).text


def test_a_buy_is_cut_to_the_cap_and_its_card_shows_the_exposure(scene, cap, owner_client):
    cap("반도체 25%\n메모리·파운드리: 60")
    assert records.load_principles().theme_caps == (("메모리·파운드리", 60), ("반도체", 25))
    with pytest.raises(Problem) as refusal:
        scene.buy(SAMSUNG, 50)
    assert refusal.value.reason.code == "too_many_for_theme"
    to_weight = Intent(SAMSUNG, Side.BUY, By.WEIGHT, Decimal(20))
    card = intake.submit(Draft(Kind.TRADE, Author.OWNER, "수요", intents=(to_weight,)))
    assert (card.legs[0].quantity, card.preview.warning_codes) == (14, ("theme_full",))
    assert "반도체 20% → 24.9% (한도 25%)" in card_text(card)[1]
    assert "<dt>반도체</dt><dd>20% → <b>24.9%</b>" in owner_client.get(f"/cards/{card.number}/").text
    assert scene.buy(EPIS, 50).preview.exposures == ()


def test_a_cap_already_broken_is_explained_and_stops_only_buying(scene, cap):
    assert cap("반도체 10").preview.warning_codes == ("theme_over",)
    with pytest.raises(Problem) as refusal:
        scene.buy(SAMSUNG, 1)
    assert refusal.value.reason.code == "theme_full"
    scene.approve(scene.sell(HYNIX, 1))
    assert scene.book.position(HYNIX).quantity == 39


def test_a_cards_own_sale_makes_room(scene, cap):
    cap("반도체 20")
    intents = (
        Intent(HYNIX, Side.SELL, By.SHARES, Decimal(10)),
        Intent(SAMSUNG, Side.BUY, By.SHARES, Decimal(10)),
    )
    scene.approve(intake.submit(Draft(Kind.REBALANCE, Author.OWNER, "교체", intents=intents)))
    assert scene.book.position(SAMSUNG).quantity == 10


def test_the_cap_is_checked_again_at_approval(scene, cap):
    cap("반도체 25")
    card = scene.buy(SAMSUNG, 14)
    scene.price(HYNIX, 115_000)
    scene.approve(card)
    assert scene.card(card.number).status is not Status.FILLED
    assert SAMSUNG not in scene.book.positions


@pytest.mark.parametrize("written", ["반도채 40", "반도체", "반도체 140", "반도체 -5", "반도체 1000"])
def test_a_cap_that_would_mean_nothing_is_refused(scene, owner_client, written):
    response = owner_client.post("/settings/principles/", FORM | {"theme_caps": written})
    assert list(response.context["form"].errors) == ["theme_caps"]
