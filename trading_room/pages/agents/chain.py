"""Everything behind a fill, in the order it happened: post, signal, prompt, answer, card, approval, order."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.llm.models import ModelCall
from agents.models import SignalRow
from agents.scout.models import Signal as ScoutSignal
from approvals.core.events import Action
from approvals.models import Decision, Proposal
from ledger.models import BookEntry
from market import listing
from trading_room.pages.cards.reading import page_of
from trading_room.pages.cards.showing import show

MOST_EARLIER_CARDS = 10
MOST_STEPS = 100
ROUTINE_STEPS = (Action.REMINDED, Action.PROGRESSED)
INLINE = ("scout_signal", "signal", "call")


def behind(request: HttpRequest, number: int) -> HttpResponse:
    cards = [get_object_or_404(Proposal, number=number).card]
    while len(cards) <= MOST_EARLIER_CARDS and (earlier := cards[0].predecessor or cards[0].draft.parent):
        cards.insert(0, Proposal.objects.get(number=earlier).card)
    evidence = list(dict.fromkeys(each for card in cards for each in card.draft.evidence))
    ids = {kind: [each.id for each in evidence if each.kind == kind and each.id] for kind in INLINE}

    posts = ScoutSignal.objects.filter(pk__in=ids["scout_signal"]).select_related("message__channel")
    calls = ModelCall.objects.filter(pk__in=[*ids["call"], *(post.call for post in posts if post.call)])
    signals = list(SignalRow.objects.filter(pk__in=ids["signal"]))
    fills = list(BookEntry.objects.filter(proposal=number, order__isnull=False).order_by("version"))
    names = listing.names([each.ticker for each in signals] + [each.ticker for each in fills])
    shown = {each.card.number: each for each in show(cards)}
    steps = Decision.objects.filter(proposal__in=shown).exclude(action__in=ROUTINE_STEPS).defer("content")

    events = [
        *((post.message.posted_at, "post", post, None) for post in posts),
        *((signal.at, "signal", signal, names[signal.ticker]) for signal in signals),
        *((call.at, "call", call, None) for call in calls.order_by("pk")),
        *((step.at, "step", step, shown[step.proposal_id]) for step in steps.order_by("pk")[:MOST_STEPS]),
    ]
    context = {
        "shown": shown[number],
        "events": sorted(events, key=lambda event: event[0]),
        "fills": [(fill, names[fill.ticker], abs(fill.quantity)) for fill in fills],
        "other_evidence": [(each, page_of(each)) for each in evidence if each.kind not in INLINE],
    }
    return render(request, "agents/chain.html", context)
