"""Book-entry cards that rest on earlier ones: undoing an entry, and saying what a broker's difference was."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from approvals.core.approving import Outcome
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of
from approvals.models import Proposal
from installation import wording
from installation.problems import Problem
from ledger.book import EntryKind, Position
from ledger.models import AnchorOverride, BookEntry, PlanRow
from ledger.postings import Basis, Posting, is_import, reversal_of
from ledger.terms import ZERO
from market import listing
from market.money import NO_DOLLARS, Money, beside, unsigned
from market.venues import US

BY_HAND = "장부 화면에서 직접 적었습니다."
CASH_IN = {"입금": EntryKind.DEPOSIT, "이자": EntryKind.INTEREST, "배당": EntryKind.DIVIDEND}
CASH_OUT = {"출금": EntryKind.WITHDRAWAL, "수수료": EntryKind.FEE, "세금": EntryKind.TAX}
SHARES_OUT = {"출고": EntryKind.HOLDING, "상각": EntryKind.WRITE_OFF}
SYNONYMS = {"배당금": "배당", "분배금": "배당"}
AMOUNT = re.compile(r"[+-]?([0-9][0-9,]{0,20}원|\$[0-9][0-9,.]{0,20})")


def reversal(row: BookEntry, memo: str = "") -> Draft:
    """It also takes back the anchor that came with the entry, unless that has been changed since."""
    rows, ratio = [row], booked_ratio(row)
    if row.kind == EntryKind.SPLIT:  # it is undone in every account that it was booked in
        same = BookEntry.objects.filter(proposal=row.proposal, kind=row.kind, ticker=row.ticker, at=row.at)
        rows += same.exclude(account=row.account)
    postings = tuple(
        replace(
            reversal_of(each.entry, each.version, memo),
            new_shares=ratio.numerator,
            old_shares=ratio.denominator,
        )
        for each in rows
    )
    anchors = {}
    if row.order is None and row.quantity:
        last = AnchorOverride.objects.filter(ticker=row.ticker).order_by("pk").last()
        if last and last.proposal == row.proposal and PlanRow.objects.filter(ticker=row.ticker).exists():
            anchors[row.ticker] = last.before
    return Draft(Kind.ENTRY, Author.OWNER, memo or BY_HAND, anchors=anchors, postings=postings)


def booked_ratio(row: BookEntry) -> Fraction:
    """A split's new shares for each old one, as its card had it. 1 for any other entry."""
    if row.kind == EntryKind.SPLIT and (
        proposal := Proposal.objects.filter(number=row.proposal or 0).first()
    ):
        for posting in proposal.card.draft.postings:
            is_its_own = posting.basis is not Basis.IMPORTED or posting.at in (None, row.at)
            if (posting.kind, posting.ticker) == (EntryKind.SPLIT, row.ticker) and is_its_own:
                return Fraction(posting.new_shares, posting.old_shares)
    return Fraction(1)


def net_changes(card: Card, names: Mapping[str, str]) -> list[str]:
    """What an import's entries add up to, in cash and in each share. Nothing for any other card."""
    if not is_import(card.draft.postings):
        return []
    entries, moved = card.preview.entries, defaultdict[str, Position](Position)
    for entry in entries:
        moved[entry.ticker] = moved[entry.ticker].after(entry)
    cash = Money(sum(each.won_cash for each in entries)), sum((each.usd_cash for each in entries), NO_DOLLARS)
    lines = [f"현금 {', '.join(each.signed() for each in cash if each)}"] if any(cash) else []
    for ticker, change in sorted(moved.items(), key=lambda each: -abs(each[1].cost)):
        if change.quantity:
            cost = (
                f" · 매입 {beside(change.own_cost, change.cost)}"
                if min(change.cost, change.quantity) > 0
                else ""
            )
            lines.append(f"{names.get(ticker, ticker)} {wording.shares(change.quantity, signed=True)}{cost}")
    return lines or ["보유 수량과 현금은 그대로입니다."]


class Choice(NamedTuple):
    label: str
    words: str  # what the owner would type for it
    posting: Posting


class Question(NamedTuple):
    """A posting that the broker's balance does not explain, and what it could be."""

    place: int
    subject: str
    choices: list[Choice]
    present: Posting


def is_open_to_choice(card: Card) -> bool:
    return card.status in UNDECIDED and any(map(_kinds_for, card.draft.postings))


def questions(card: Card) -> list[Question]:
    if not is_open_to_choice(card):
        return []
    # A dividend can arrive months after the last share was sold.
    owned = set(BookEntry.objects.filter(quantity__gt=0).values_list("ticker", flat=True).distinct())
    names = listing.names(owned | card.draft.tickers)
    payers = sorted(names, key=names.__getitem__)
    asked = []
    for index, posting in enumerate(card.draft.postings):
        choices = []
        for word, kind in _kinds_for(posting).items():
            if posting.quantity:
                quantity = unsigned(posting.quantity) * (1 if kind is EntryKind.WRITE_OFF else -1)
                chosen = replace(posting, kind=kind, quantity=quantity)
                choices.append(Choice(word, f"{word} {posting.ticker}", chosen))
                continue
            for ticker in (
                (US.among(payers) if posting.usd_cash else payers) if kind is EntryKind.DIVIDEND else [""]
            ):
                chosen = replace(
                    posting, kind=kind, ticker=ticker, memo="잔고 대조", tax=0, usd_tax=NO_DOLLARS
                )
                words = f"{_nth(index)} {word} {ticker}".strip()
                label = f"{word} · {names[ticker]}" if ticker else word
                is_present = kind is posting.kind and ticker in ("", posting.ticker)
                choices.append(Choice(label, words, posting if is_present else chosen))
        if choices:
            shares = f"{names[posting.ticker]} {posting.shares:+,}주" if posting.quantity else ""
            asked.append(Question(index, shares or _cash(posting).signed(), choices, posting))
    return asked


def hint(card: Card) -> str:
    """How to answer in words."""
    if not (asked := questions(card)):
        return ""
    first = asked[0]
    words = (
        "상각" if first.present.quantity else "배당 종목명" if _cash(first.present).units > 0 else "수수료"
    )
    amount = f"{abs(_cash(first.present))} " if len(asked) > 1 and not first.present.quantity else ""
    kinds = ", ".join(dict.fromkeys(word for each in asked for word in _kinds_for(each.present)))
    return f"{kinds} 중에서 고르려면 '{card.number}번 수정: {amount}{words}'처럼 보내세요."


def answer(desk: Desk, card: Card, words: str, channel: str) -> Outcome:
    """Revise the card to what the owner says the difference was. It is still theirs to approve."""
    if card.status is Status.VOID:
        return Outcome(card.number, False, "무효인 안건입니다. 다시 계산한 뒤에 골라 주세요.")
    meant = _meant(questions(card), words)
    if len(meant) != 1:
        return Outcome(card.number, False, f"바꾸지 않았습니다. {hint(card)}")
    ((index, choice),) = meant
    postings = [*card.draft.postings]
    postings[index] = choice.posting
    anchors = {ticker: anchor for ticker, anchor in card.draft.anchors.items() if anchor}
    anchors |= {each.ticker: ZERO for each in postings if _writes_all_off(desk, each)}
    draft = replace(card.draft, postings=tuple(postings), anchors=anchors)
    try:
        preview = preview_of(desk, draft, desk.portfolio())
    except Problem as problem:
        return Outcome(card.number, False, problem.reason)
    revised = replace(card, draft=draft, preview=preview, revision=card.revision + 1, asked_at=desk.now)
    desk.change_card(revised, Action.REPRICED, choice.label, channel, note="")
    return Outcome(card.number, True, f"고른 대로 바꿨습니다({choice.label}). 맞으면 승인해 주세요.")


def _writes_all_off(desk: Desk, posting: Posting) -> bool:
    held = desk.book.position(posting.ticker).quantity
    return posting.kind is EntryKind.WRITE_OFF and posting.quantity == held


def _kinds_for(posting: Posting) -> dict[str, EntryKind]:
    if posting.basis is not Basis.UNEXPLAINED or posting.shares > 0:
        return {}
    return SHARES_OUT if posting.shares else CASH_IN if _cash(posting).units > 0 else CASH_OUT


def _cash(posting: Posting) -> Money:
    return posting.usd_cash or Money(posting.cash)


def _nth(index: int) -> str:
    return f"#{index + 1}"


def _meant(asked: Iterable[Question], words: str) -> list[tuple[int, Choice]]:
    """The choices that fit. Every word must be understood: a kind, and perhaps an amount and a company."""
    said = [SYNONYMS.get(word, word) for word in words.rstrip(". ").split()]
    found = []
    for question in asked:
        kinds, amount = _kinds_for(question.present), str(abs(_cash(question.present))).replace(",", "")
        names = listing.names(choice.posting.ticker for choice in question.choices)
        rest = [
            word
            for word in said
            if word != _nth(question.place)
            and not ((sum_ := AMOUNT.fullmatch(word)) and sum_[1].replace(",", "") == amount)
        ]
        company = "".join(word for word in rest if word not in kinds).casefold()
        for choice in question.choices:
            ticker = choice.posting.ticker
            spellings = ("", ticker.casefold(), names[ticker].replace(" ", "").casefold())
            if [kinds[word] for word in rest if word in kinds] == [
                choice.posting.kind
            ] and company in spellings:
                found.append((question.place, choice))
    return found
