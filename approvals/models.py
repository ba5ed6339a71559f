from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone
from msgspec import convert, to_builtins

from approvals.core import cards, events, orders
from ledger.fields import DollarsField, no_dollars
from ledger.terms import FIRST_ACCOUNT, Side


def card_from(content: dict[str, Any]) -> cards.Card:
    return convert(content, cards.Card, strict=False)


def content_of(card: cards.Card) -> dict[str, Any]:
    """Read back before it is stored: one unreadable live card would stop every approval."""
    return to_builtins(card_from(to_builtins(card)))


class Proposal(models.Model):
    """A card as it stands now. `content` is the whole of it; the other columns are for finding it."""

    number = models.PositiveIntegerField(primary_key=True)
    content = models.JSONField()
    kind = models.CharField(max_length=12)
    author = models.CharField(max_length=12)
    status = models.CharField(max_length=10, db_index=True)
    revision = models.PositiveIntegerField()
    tickers = models.TextField()  # each between spaces
    counted = models.BooleanField()  # towards the daily limit
    raised_at = models.DateTimeField(db_index=True)
    expires_at = models.DateTimeField()
    # Wall-clock times, also in the demo: they are about the person, not the market.
    shown_at = models.DateTimeField(default=timezone.now)  # when this revision appeared
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        # So that a search by stock, kind or status does not read every card whole.
        indexes = [
            models.Index(fields=["number", "tickers"]),
            models.Index(fields=["kind", "raised_at"]),
            models.Index(fields=["status", "number"]),
        ]

    @cached_property
    def card(self) -> cards.Card:
        return card_from(self.content)


class Decision(models.Model):
    """One step in a card's life, with the card as it then stood."""

    append_only = True

    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="decisions")
    revision = models.PositiveIntegerField()
    action = models.CharField(max_length=10)
    at = models.DateTimeField()
    words = models.TextField(default="")
    channel = models.CharField(max_length=12, default="")
    note = models.TextField(default="")
    content = models.JSONField(null=True)  # kept when the card was put to the owner, or decided by them

    class Meta:
        indexes = [models.Index(fields=["action", "at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["proposal", "revision"], condition=models.Q(action="approved"), name="approved_once"
            )
        ]

    # A rejection, revision request or withdrawal leaves its card in the status of the same name, until it is undone.
    STANDING = models.Q(revision=models.F("proposal__revision"), action=models.F("proposal__status"))

    @property
    def label(self) -> str:
        return events.Action(self.action).label

    @property
    def card(self) -> cards.Card:
        return card_from(self.content)


class OrderRow(models.Model):
    """A stored `approvals.core.orders.Order`. It cannot exist without the owner's approval."""

    approval = models.ForeignKey(Decision, models.PROTECT, related_name="orders")
    number = models.PositiveIntegerField(db_index=True)
    revision = models.PositiveIntegerField()
    leg = models.PositiveSmallIntegerField()
    ticker = models.CharField(max_length=12)
    side = models.CharField(max_length=4)
    approved = models.BigIntegerField()
    quantity = models.BigIntegerField()
    reference = models.BigIntegerField()
    price = models.BigIntegerField()
    send_by = models.DateTimeField()
    is_etf = models.BooleanField()
    state = models.CharField(max_length=10, db_index=True)
    filled = models.BigIntegerField()
    amount = models.BigIntegerField()
    sent_at = models.DateTimeField(null=True, db_index=True)
    broker_ref = models.CharField(max_length=60)
    cancel_wanted = models.BooleanField()
    out_of_hours = models.BooleanField()
    note = models.TextField()
    note_code = models.CharField(max_length=40, default="")
    batch = models.CharField(max_length=40, default="")
    remainder_due = models.BooleanField(default=False, db_index=True)  # it has yet to be offered as a card
    account = models.PositiveSmallIntegerField(default=FIRST_ACCOUNT)
    rate = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    usd_reference = DollarsField(default=no_dollars)
    usd_price = DollarsField(default=no_dollars)
    usd_amount = DollarsField(default=no_dollars)
    evening = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["approval", "leg"], name="one_order_a_leg"),
            models.CheckConstraint(
                condition=models.Q(filled__lte=models.F("quantity"), quantity__lte=models.F("approved")),
                name="never_more_than_approved",
            ),
        ]

    @classmethod
    def of(cls, order: orders.Order) -> models.QuerySet["OrderRow"]:
        return cls.objects.filter(number=order.number, revision=order.revision, leg=order.leg)

    @property
    def order(self) -> orders.Order:
        values = {name: getattr(self, name) for name in orders.Order.__struct_fields__}
        values.update(side=Side(self.side), state=orders.State(self.state))
        return orders.Order(**values)


class EarlierOrder(models.Model):
    """An order just like ours that the broker listed before ours left, and so is not ours."""

    order = models.ForeignKey(OrderRow, models.CASCADE, related_name="earlier")
    broker_number = models.CharField(max_length=40)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["order", "broker_number"], name="earlier_once")]


class Press(models.Model):
    """One press of an approve button."""

    key = models.CharField(max_length=100, primary_key=True)  # the same when one press is delivered twice
    number = models.PositiveIntegerField(db_index=True)
    revision = models.PositiveIntegerField()
    channel = models.CharField(max_length=12)
    at = models.DateTimeField()
    confirms = models.BooleanField()
    answered = models.BooleanField(default=False)
    together = models.TextField(
        default=""
    )  # of a list's button: all its cards and revisions, the first above


class Message(models.Model):
    """A line of the chat room. Only code writes the kinds other than TEXT, so no model can imitate them."""

    class Role(models.TextChoices):
        OWNER = "owner"
        AGENT = "agent"
        SYSTEM = "system"

    class Kind(models.TextChoices):
        TEXT = "text"
        NOTE = "note"  # code's answer, or a quiet notice
        CARD = "card"
        FILL = "fill"
        FAULT = "fault"
        REPORT = "report"
        TODO = "todo"

    # What the keys of a successor's message, and of the answer to 전부 승인, start with.
    RENEWAL = "renewal:"
    TOGETHER = "together:"
    STOPPED = "stopped:"  # and that of the note that a standing stop has fired
    ALERT = "alert:"  # and that of a price alert

    role = models.CharField(max_length=6, choices=Role)
    kind = models.CharField(max_length=6, choices=Kind)
    text = models.TextField()
    at = models.DateTimeField()
    speaker = models.CharField(max_length=60, default="")  # an agent's name
    model = models.CharField(max_length=120, default="")  # what wrote an agent's text
    link = models.CharField(max_length=300, default="")  # a path on this site
    proposal = models.ForeignKey(Proposal, models.PROTECT, null=True, related_name="messages")
    revision = models.PositiveIntegerField(null=True)
    channel = models.CharField(max_length=12, default="")  # where the owner typed it
    key = models.CharField(max_length=200, null=True, unique=True)  # a second message with it is dropped
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    @property
    def rings(self) -> bool:
        if (self.key or "").startswith((self.STOPPED, self.ALERT)):
            return True
        return self.kind in (self.Kind.CARD, self.Kind.FAULT, self.Kind.TODO) and not self.is_renewal

    @property
    def is_renewal(self) -> bool:
        """A successor that takes the place of a card which the owner has been told of."""
        return (self.key or "").startswith(self.RENEWAL)
