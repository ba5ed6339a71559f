"""Opening and closing accounts, and going from play money to real."""

from decimal import Decimal

import pytest

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.core.orders import ACTIVE
from approvals.execution.opening import Refused, add_account, change_account, close_account
from approvals.models import OrderRow
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from ledger import records, writers
from ledger.book import Entry, EntryKind
from ledger.models import Account
from ledger.performance import valuations
from ledger.performance.period import internal_growth, load_period
from ledger.performance.profits import profits_of
from ledger.postings import Posting
from ledger.terms import AccountKind, Mode
from tests.scene import HYNIX, SAMSUNG
from trading_room.upkeep.verify import verify


def refusal(action, *arguments, **more):
    with pytest.raises(Problem) as caught:
        action(*arguments, **more)
    return caught.value.reason.code


def post(scene, *postings):
    card = intake.submit(Draft(Kind.ENTRY, Author.OWNER, "직접 적음", postings=postings))
    assert scene.approve(card)[0].done


def two_accounts():
    isa = add_account("키움 ISA", AccountKind.ISA, cash=1_000_000, ends_practice=True)
    return isa, add_account("토스", cash=3_000_000)


def test_real_money_needs_the_owners_word_that_practice_is_over(scene):
    assert refusal(add_account, "토스", cash=5) is Refused.STILL_PRACTISING
    assert Account.objects.get().closed_at is None


def test_going_real_ends_paper_cards_keeps_plans_and_adds_nothing_up(scene):
    scene.hold(SAMSUNG, 10)
    scene.wait(days=1)
    scene.price(SAMSUNG, 77_000)
    scene.wait(days=1, hours=8)
    valuations.refresh(clock.now())
    CardPreferences(paper_waits_for_open=True).save()
    waiting = scene.buy(HYNIX, 1)
    scene.approve(waiting)
    undecided, plans, paper = scene.sell(SAMSUNG, 1), records.load_plans(), load_period()
    assert scene.card(waiting.number).status is Status.WAITING

    add_account("토스", cash=3_000_000, ends_practice=True)

    assert scene.card(undecided.number).status is Status.EXPIRED
    assert scene.card(waiting.number).status is Status.WITHDRAWN
    assert not OrderRow.objects.filter(state__in=ACTIVE).exists()
    assert records.load_plans() == plans
    assert (scene.book.cash, scene.book.positions, scene.book.realised) == (3_000_000, {}, 0)
    assert (records.load_account().name, records.load_account().mode) == ("토스", Mode.TRACKED)
    whole, record = load_period(), load_period(account=1)
    assert (whole.equity, whole.profit, len(whole.days)) == (3_000_000, 0, 1)
    assert (record.equity, record.return_pct) == (paper.equity, pytest.approx(paper.return_pct))
    assert verify() == []


def test_a_pause_outlasts_the_move(scene):
    door.pause()
    add_account("토스", ends_practice=True)
    assert records.load_account().paused


def test_what_cannot_be_opened(scene):
    isa, _ = two_accounts()
    add_account("한투", mode=Mode.KIS_LIVE)
    assert refusal(add_account, "한투 2", mode=Mode.KIS_LIVE) is Refused.SECOND_CONNECTION
    assert refusal(add_account, "모의", mode=Mode.KIS_MOCK) is Refused.PLAY_MONEY
    assert refusal(add_account, " 키움isa") is Refused.NAME_TAKEN
    assert refusal(add_account, " ") is Refused.BAD_NAME
    assert refusal(add_account, "미래", cash=-1) is Refused.NEGATIVE_CASH
    assert refusal(change_account, isa, "토스", AccountKind.ISA) is Refused.NAME_TAKEN
    assert refusal(change_account, isa, "키움", AccountKind.ISA, Decimal(15)) is Refused.BAD_COMMISSION
    assert refusal(change_account, 1, "옛 계좌", AccountKind.GENERAL) is Refused.NOT_OPEN


def test_only_an_emptied_account_closes_and_never_the_last(scene):
    isa, toss = two_accounts()
    assert refusal(close_account, isa) is Refused.NOT_EMPTY
    post(scene, Posting(EntryKind.TRANSFER, amount=1_000_000, account=isa, to_account=toss))
    close_account(isa)
    assert refusal(close_account, toss) is Refused.LAST_ONE
    assert (scene.book.cash, verify()) == (4_000_000, [])


def test_a_transfer_is_a_flow_of_each_account_and_none_of_the_whole(scene):
    isa, toss = two_accounts()
    post(scene, Posting(EntryKind.BUY, SAMSUNG, 10, 700_000, account=isa))
    scene.wait(days=1)
    scene.price(SAMSUNG, 80_000)
    post(scene, Posting(EntryKind.TRANSFER, amount=500_000, account=toss, to_account=isa))
    whole, first, second = (load_period(account=each) for each in (None, isa, toss))
    assert [each.paid_in for each in (whole, first, second)] == [4_000_000, 1_500_000, 2_500_000]
    assert [each.return_pct for each in (whole, first, second)] == pytest.approx([2.5, 10, 0])
    # 1,000,000 for both days and 500,000 for the second: g + 0.5 √g = 1.6
    assert first.money_weighted_pct == pytest.approx(((1.6625**0.5 - 0.25) ** 2 - 1) * 100)
    assert whole.money_weighted_pct == pytest.approx(2.5)
    assert [sum(line.profit for line in profits_of(each).lines) for each in (first, second)] == [100_000, 0]


@pytest.mark.parametrize(
    ("paid", "worth", "growth"),
    [
        ([(100, 1)], 90, 0.9),
        ([(100, 1), (100, 0.5)], 231, 1.21),
        ([(100, 1), (-110, 0.5)], 0, 1.21),
        ([(100, 1)], 0, 0),
        ([(-5, 1)], 0, None),
    ],
)
def test_the_money_weighted_growth(paid, worth, growth):
    assert internal_growth(paid, worth) == pytest.approx(growth)


def test_verify_checks_each_account(scene):
    isa, _ = two_accounts()
    writers.append(Entry(EntryKind.DEPOSIT, clock.now(), cash=1, account=isa), scene.book.version + 1, None)
    writers.append(Entry(EntryKind.DEPOSIT, clock.now(), cash=1, account=9), scene.book.version + 1, None)
    Account.objects.filter(id=isa).update(closed_at=clock.now())
    Account.objects.filter(id=1).update(closed_at=None)
    faults = " ".join(verify())
    assert all(each in faults for each in ("9번 계좌", "키움 ISA", "한 합계", "승인된 안건에 없는"))
