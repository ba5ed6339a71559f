from datetime import timedelta
from decimal import Decimal

import pytest

from approvals import dividends, intake
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.opening import add_account
from installation import clock
from ledger import records
from ledger.book import EntryKind
from ledger.dividends import taxed, upcoming
from ledger.models import Account
from ledger.postings import Posting
from ledger.terms import AccountKind
from market.models import Instrument, Level
from market.money import KRW, USD, Money
from market.sources import health
from market.sources.collect.dividends import refresh
from market.sources.models import Dividend
from tests.fakes.naver import naver  # noqa: F401
from tests.fakes.yahoo import yahoo  # noqa: F401
from tests.scene import MONDAY, SAMSUNG, scene  # noqa: F401

TUESDAY = MONDAY + timedelta(days=1)


@pytest.fixture
def owner(scene):  # noqa: F811
    def enter(*postings):
        assert scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "직접", postings=postings)))[
            0
        ].done

    scene.enter = enter
    Dividend.objects.create(ticker=SAMSUNG, ex_day=TUESDAY, per_share=365)
    return scene


def shares(quantity, ticker=SAMSUNG, **more):
    return Posting(EntryKind.HOLDING, ticker, quantity, 1_000_000 * (quantity > 0), 70_000, **more)


@pytest.mark.parametrize(
    ("per_share", "currency", "kind", "gross", "tax"),
    [
        ("365", KRW, AccountKind.GENERAL, Money(36_500), Money(5_620)),
        ("365", KRW, AccountKind.ISA, Money(36_500), Money(0)),
        ("365", KRW, AccountKind.PENSION, Money(36_500), Money(0)),
        ("0.2651", USD, AccountKind.GENERAL, Money.dollars("26.51"), Money.dollars("3.98")),
    ],
)
def test_what_is_withheld(per_share, currency, kind, gross, tax):
    assert taxed(Decimal(per_share), 100, currency, kind) == (gross, tax)


def test_on_paper_it_comes_once_on_the_shares_held_before_the_ex_date(owner):
    owner.enter(shares(100))
    assert (dividends.attend(), [each.net for each in upcoming(clock.now())]) == ([], [Money(30_880)])
    owner.wait(days=1)
    owner.enter(shares(-60))
    (card,) = dividends.attend()
    assert dividends.attend() == []
    owner.approve(card)
    assert (owner.book.cash, dividends.attend()) == (20_030_880, [])


def test_a_rejected_one_stays_rejected_and_an_expired_one_comes_back(owner):
    owner.enter(shares(100))
    owner.wait(days=1)
    (card,) = dividends.attend()
    clock.simulate(card.expires_at + timedelta(days=8))
    (again,) = dividends.attend()
    owner.wait(seconds=10)
    owner.type(f"{again.number}번 반려")
    owner.wait(days=20)
    assert dividends.attend() == []


def test_each_account_has_its_own_and_one_already_booked_is_not_doubled(owner):
    plain, isa = add_account("키움", ends_practice=True), add_account("절세", AccountKind.ISA)
    owner.enter(shares(100, account=plain), shares(10, account=isa))
    owner.wait(days=30)
    assert dividends.attend() == []
    owner.enter(Posting(EntryKind.DIVIDEND, SAMSUNG, amount=30_880, account=plain))
    owner.wait(days=25)
    (card,) = dividends.attend()
    assert [(each.account, each.amount, each.tax) for each in card.draft.postings] == [(isa, 3_650, 0)]
    owner.enter(Posting(EntryKind.DIVIDEND, SAMSUNG, amount=3_650, account=isa))
    assert "booked_since" in owner.approve(card)[0].codes
    assert (dividends.attend(), records.load_book().of(isa).cash) == ([], 3_650)


def test_approving_one_account_s_leaves_the_other_s_to_approve(owner):
    plain, isa = add_account("키움", ends_practice=True), add_account("절세", AccountKind.ISA)
    owner.enter(shares(100, account=plain), shares(10, account=isa))
    owner.wait(days=55)
    first, second = dividends.attend()
    owner.approve(first)
    assert owner.approve(owner.card(owner.card(second.number).successor))[0].done
    assert (owner.book.cash, dividends.attend()) == (30_880 + 3_650, [])


def test_a_dividend_does_not_repeat_a_breach_that_it_leaves_as_it_was(owner):
    owner.enter(shares(1_000))
    assert "overweight" in owner.card(1).preview.warning_codes
    Dividend.objects.update(per_share=1)
    owner.wait(days=1)
    assert dividends.attend()[0].preview.warning_codes == ()


def test_a_connected_account_is_left_to_reconciliation(owner):
    owner.enter(shares(100))
    Account.objects.update(mode="kis_mock")
    owner.wait(days=60)
    assert dividends.attend() == []


def test_a_us_dividend_is_paid_in_dollars(owner):
    Level.objects.create(symbol="USDKRW", day=MONDAY, value=1400)
    Dividend.objects.create(ticker="NVDA", ex_day=TUESDAY, per_share=2)
    owner.enter(shares(Decimal("2.5"), "NVDA"))
    owner.wait(days=2)
    owner.approve(*dividends.attend())
    assert owner.book.dollars == Money.dollars("4.25")


def test_naver_gives_an_etf_s_and_yahoo_a_share_s(db, naver, yahoo):  # noqa: F811
    day = clock.today() - timedelta(days=20)
    Instrument.objects.create(code="069500", name="KODEX 200", is_etf=True)
    naver.add("069500", "KODEX 200", 40_000, group="EF", distributions=[(day, 1_830)])
    yahoo.charts["NVDA"] = [(day + timedelta(days=n), 100, 100, 100, 100, 5) for n in range(3)]
    yahoo.dividends["NVDA"] = {day: 0.01}
    naver.fail("renamed", on="dividend")
    refresh(["069500"])
    assert health.DISTRIBUTIONS.key in health.failing()
    naver.recover()
    refresh(["069500", "NVDA"])
    assert set(Dividend.objects.values_list("ticker", "ex_day", "per_share")) == {
        ("069500", day, 1_830),
        ("NVDA", day, Decimal("0.01")),
    }
