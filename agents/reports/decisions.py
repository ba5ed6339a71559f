"""Finding the decisions to score: cards, however often they were asked again, and opinions that raised none."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Max, Min, Q, Sum
from msgspec.structs import replace

from agents.reports import opinions
from agents.reports.calls import AGAINST, FOR, Call
from agents.reports.models import SETTLED_SUMS, Score
from approvals import intake
from approvals.intake import Action, Card, Kind, Status, Watch
from installation import clock, state
from ledger.book import EntryKind
from ledger.performance.scales import standing_entries
from ledger.postings import Basis
from ledger.pricing import paper_price
from ledger.sizing import Leg
from ledger.terms import Side
from market import listing
from market.quotes import Quote
from market.store import upsert

Fate = Score.Fate
REOPENABLE = timedelta(days=7)  # a remainder or a revised card may still join a decision this old
CHAINS_AT_ONCE = 500
STANDING_KEY = "standing "
FATES = {Status.REJECTED: Fate.REJECTED, Status.REVISING: Fate.REJECTED, Status.EXPIRED: Fate.EXPIRED}
MARKS = ("benchmark", "excess_7", "gain_7", "excess_30", "gain_30", "working")


def gather() -> None:
    """Add new decisions and follow those still open. Marks already given are kept."""
    state.put(SETTLED_SUMS, None)
    cards = Score.objects.exclude(fate=Fate.OPINION)
    edges = cards.aggregate(newest=Max("at"), open=Min("at", filter=Q(fate=Fate.PENDING)))
    since = edges["newest"] and min(edges["newest"] - REOPENABLE, edges["open"] or edges["newest"])
    recent = intake.cards(since)
    standing = intake.standing_fills()
    chains, answered = iter(_chains(recent)), {card.draft.parent for card in recent}
    while batch := list(islice(chains, CHAINS_AT_ONCE)):
        _keep(list(_card_scores(batch, answered, standing)))
    _gather_standing_fills(standing)
    _gather_own_trades(recent)
    newest = Score.objects.filter(fate=Fate.OPINION).aggregate(at=Max("at"))["at"]
    said = opinions.to_score(newest - REOPENABLE if newest else datetime.fromtimestamp(0, clock.KST))
    Score.objects.bulk_create(said, batch_size=200, ignore_conflicts=True)


def _keep(scores: list[Score]) -> None:
    marked = Score.objects.in_bulk([score.key for score in scores])
    for score in scores:
        if (old := marked.get(score.key)) and old.calls == score.calls:
            for name in MARKS:
                setattr(score, name, getattr(old, name))
    upsert(scores, "key")


def _gather_standing_fills(standing: Mapping[int, tuple[Card, Watch]]) -> None:
    """A standing leg is a decision of its card's author, dated and priced at its fill. One that never trades is none."""
    if not standing:
        return
    fills = standing_entries().filter(order__in=standing).values("order")
    gross = Sum("cash") + Sum("fee") + Sum("tax")
    names, scores = listing.names(watch.ticker for _, watch in standing.values()), []
    for order, at, shares, won in fills.annotate(
        first=Min("at"), shares=Sum("quantity"), won=gross
    ).values_list("order", "first", "shares", "won"):
        card, watch = standing[order or 0]
        call = Call(watch.ticker, FOR if shares > 0 else AGAINST, round(abs(won / shares)), abs(won))
        scores.append(
            Score(
                key=f"{STANDING_KEY}{card.number}.{watch.leg}",
                at=at,
                agent=card.draft.author.value,
                model=card.draft.model,
                title=f"{card.number}번 {names[watch.ticker]} {abs(shares):,.0f}주 {watch.trigger.label}"[
                    :300
                ],
                link=f"/cards/{card.number}/",
                fate=Fate.APPROVED,
                calls=[list(call)],
            )
        )
    kept = [score.key for score in scores]
    Score.objects.filter(key__startswith=STANDING_KEY).exclude(key__in=kept).delete()  # its entry was undone
    _keep(scores)


def _gather_own_trades(cards: list[Card]) -> None:
    """A trade that the owner made alone is their decision of that day, unless its entry was undone."""
    own = {card.number: card for card in cards if card.status is Status.APPLIED and _is_own_trade(card)}
    rows = list(standing_entries().filter(proposal__in=own)) if own else []
    Score.objects.filter(
        key__in=[f"card {number}" for number in own.keys() - {row.proposal for row in rows}]
    ).delete()
    names = listing.names(row.ticker for row in rows)
    scores = [
        Score(
            key=f"card {row.proposal}",
            at=row.at,
            agent=intake.Author.OWNER.value,
            model="",
            title=f"{row.proposal}번 {intake.headline(own[row.proposal or 0], names)}"[:300],
            link=f"/cards/{row.proposal}/",
            fate=Fate.APPROVED,
            calls=[
                list(
                    Call(
                        row.ticker,
                        FOR if row.quantity > 0 else AGAINST,
                        row.price,
                        round(abs(row.quantity) * row.price),
                    )
                )
            ],
        )
        for row in rows
    ]
    Score.objects.bulk_create(scores, ignore_conflicts=True)


def _is_own_trade(card: Card) -> bool:
    postings = card.draft.postings
    return (
        card.draft.author is intake.Author.OWNER
        and len(postings) == 1
        and postings[0].kind in (EntryKind.BUY, EntryKind.SELL)
        and postings[0].basis is Basis.STATED
        and not postings[0].undo
    )


def _whole_legs(card: Card) -> dict[str, Leg]:
    """By ticker, with a sale from two accounts as one."""
    legs: dict[str, Leg] = {}
    for leg in card.legs:
        before = legs[leg.ticker].quantity if leg.ticker in legs else 0
        legs[leg.ticker] = replace(leg, quantity=before + leg.quantity)
    return legs


def _chains(cards: list[Card]) -> list[list[Card]]:
    """A void card and its successor are one decision; so are a card and its smaller revision or unfilled rest."""
    known = {card.number: card for card in cards}
    chains: dict[int, dict[int, Card]] = defaultdict(dict)
    for card in cards:
        if card.draft.kind in (Kind.ENTRY, Kind.PRINCIPLES):
            continue
        line = [card]
        while number := line[-1].predecessor or line[-1].draft.parent:
            before = known.get(number) or intake.card(number)
            if before is None or not (line[-1].predecessor or _trades(line[-1]) <= _trades(before)):
                break
            line.append(before)
        chains[line[-1].number] |= {each.number: each for each in line}
    return [[chain[number] for number in sorted(chain)] for chain in chains.values()]


def _trades(card: Card) -> set[tuple[str, Side]]:
    return {(intent.ticker, intent.side) for intent in card.draft.intents}


def _card_scores(
    chains: list[list[Card]], answered: set[int | None], standing: Collection[int]
) -> Iterator[Score]:
    numbers = [card.number for chain in chains for card in chain]
    asked = defaultdict(list)
    for card in intake.askings(chain[0].number for chain in chains):
        asked[card.number].append(card)
    approvals = intake.rulings([Action.APPROVED], numbers=numbers, count=None)
    approved_at = {ruling.card.number: ruling.at for ruling in reversed(approvals)}
    fills = defaultdict(list)
    for fill in _fills(numbers, standing):
        fills[fill["proposal"]].append(fill)
    tickers = {ticker for cards in asked.values() for card in cards for ticker in card.draft.tickers}
    names = listing.names(tickers)
    etfs = listing.etfs(tickers)

    for chain in chains:
        revisions = asked[chain[0].number] or chain[:1]
        first = revisions[0]
        # Each leg as it first appeared: a stop card takes on more of them as it waits.
        legs = {ticker: leg for card in reversed(revisions) for ticker, leg in _whole_legs(card).items()}
        if not (calls := _calls(first, legs)):
            continue
        approved = [card for card in chain if card.status in intake.APPROVED]
        last = (approved or chain)[-1].number
        onward = f" ({last}번으로 이어짐)" if last != first.number else ""
        score = Score(
            key=f"card {first.number}",
            at=first.raised_at,
            agent=first.draft.author.value,
            model=first.draft.model,
            title=f"{first.number}번 {intake.headline(first, names)}{onward}"[:300],
            link=f"/cards/{last}/",
            fate=_fate(chain[-1], bool(approved), chain[-1].number in answered),
            calls=[list(call) for call in calls],
        )
        filled = [fill for card in approved for fill in fills[card.number] if fill["ticker"] in legs]
        if filled and approved[0].number in approved_at:
            score.waited = (approved_at[approved[0].number] - first.raised_at).total_seconds()
            score.delay_gain = sum(
                fill["shares"] * _price_at_once(legs[fill["ticker"]], fill["ticker"] in etfs) + fill["gross"]
                for fill in filled
            )
        yield score


def _fills(numbers: list[int], standing: Collection[int]) -> list[dict]:
    """Shares, and the cash they moved before costs, by card and ticker. Not those of the stop that a buy carried."""
    fills = standing_entries().filter(proposal__in=numbers, order__isnull=False).exclude(order__in=standing)
    rows = fills.values("proposal", "ticker")
    return list(map(dict, rows.annotate(shares=Sum("quantity"), gross=Sum("cash") + Sum("fee") + Sum("tax"))))


def _price_at_once(leg: Leg, is_etf: bool) -> int:
    """An approval on the spot would have crossed the spread too, which is no cost of waiting."""
    return paper_price(Quote(leg.ticker, leg.price, leg.price_at, leg.price_at, is_etf=is_etf), leg.side)


def _calls(card: Card, legs: dict[str, Leg]) -> list[Call]:
    if legs:
        return [
            Call(ticker, FOR if leg.side is Side.BUY else AGAINST, leg.price, leg.amount)
            for ticker, leg in sorted(legs.items())
        ]
    moves = {each.ticker: each.after - each.before for each in card.preview.anchors}
    return [
        Call(ticker, FOR if move > 0 else AGAINST, None, int(abs(move) * card.preview.equity / 100))
        for ticker, move in moves.items()
        if move
    ]


def _fate(last: Card, approved: bool, answered: bool) -> str:
    if last.status is Status.STANDING:
        return Fate.APPROVED
    if last.status in intake.LIVE and (not approved or last.status in intake.APPROVED):
        return Fate.PENDING
    if last.status is Status.REVISING and not (approved or answered):
        return Fate.WITHDRAWN  # asking for a change that never came is no rejection
    return Fate.APPROVED if approved else FATES.get(last.status, Fate.WITHDRAWN)
