from decimal import Decimal
from operator import attrgetter

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from ledger import book, terms
from ledger.fields import DollarsField, SharesField, no_dollars
from ledger.terms import FIRST_ACCOUNT, AccountKind, AccountTerms


class Account(models.Model):
    """One of the owner's accounts. Each row holds the pause, and the first is the lock on the whole book."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    mode = models.CharField(max_length=10)
    opened_at = models.DateTimeField()
    paused = models.BooleanField(default=False)
    name = models.CharField(max_length=40, default="", blank=True)
    kind = models.CharField(max_length=8, default=AccountKind.GENERAL.value)
    commission_pct = models.DecimalField(max_digits=8, decimal_places=7, null=True, blank=True)
    us_commission_pct = models.DecimalField(max_digits=8, decimal_places=7, null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    def as_terms(self) -> AccountTerms:
        rates = (self.commission_pct, self.us_commission_pct)
        kind, mode = AccountKind(self.kind), terms.Mode(self.mode)
        return AccountTerms(self.id, self.name, kind, mode, *rates, closed=self.closed_at is not None)

    @property
    def mode_label(self) -> str:
        return terms.Mode(self.mode).label

    @property
    def broker(self) -> terms.Capabilities:
        return terms.Mode(self.mode).broker


class BookEntry(models.Model):
    """A stored `ledger.book.Entry`."""

    append_only = True

    version = models.PositiveIntegerField(primary_key=True)
    kind = models.CharField(max_length=12, db_index=True)
    at = models.DateTimeField(db_index=True)
    ticker = models.CharField(max_length=12, default="", db_index=True)
    quantity = SharesField(default=0, db_column="millionths")
    cash = models.BigIntegerField(default=0)
    cost = models.BigIntegerField(default=0)
    price = models.BigIntegerField(default=0)
    fee = models.BigIntegerField(default=0)
    tax = models.BigIntegerField(default=0)
    memo = models.TextField(default="")
    reverses = models.PositiveIntegerField(null=True, unique=True)
    proposal = models.PositiveIntegerField(null=True, db_index=True)  # null only for the opening cash
    order = models.PositiveBigIntegerField(null=True)
    order_filled = models.BigIntegerField(null=True)  # the order's cumulative quantity with this fill
    account = models.PositiveSmallIntegerField(default=FIRST_ACCOUNT)
    rate = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    converted = models.BigIntegerField(default=0)
    usd_cash = DollarsField(default=no_dollars)
    usd_cost = DollarsField(default=no_dollars)
    usd_price = DollarsField(default=no_dollars)
    usd_fee = DollarsField(default=no_dollars)
    usd_tax = DollarsField(default=no_dollars)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["order", "order_filled"], name="fill_booked_once")]

    @property
    def entry(self) -> book.Entry:
        return book.Entry(book.EntryKind(self.kind), *_AFTER_KIND(self))


_AFTER_KIND = attrgetter(*book.Entry.__struct_fields__[1:])


class PrinciplesVersion(models.Model):
    append_only = True

    version = models.PositiveIntegerField(primary_key=True)
    cash_floor_pct = models.DecimalField(max_digits=5, decimal_places=2)
    max_weight_pct = models.DecimalField(max_digits=5, decimal_places=2)
    text = models.TextField()
    at = models.DateTimeField()
    proposal = models.PositiveIntegerField(null=True)
    # Nullable, so that SQLite adds the column without rebuilding a table that triggers guard.
    theme_caps = models.JSONField(null=True, encoder=DjangoJSONEncoder)

    @property
    def principles(self) -> terms.Principles:
        caps = tuple((theme, Decimal(cap)) for theme, cap in self.theme_caps or ())
        return terms.Principles(self.cash_floor_pct, self.max_weight_pct, self.text, self.version, caps)


class UniverseMember(models.Model):
    ticker = models.CharField(max_length=12, primary_key=True)
    theme = models.CharField(max_length=100, default="")


class PlanRow(models.Model):
    """A stored `ledger.terms.Plan`."""

    ticker = models.CharField(max_length=12, primary_key=True)
    anchor = models.DecimalField(max_digits=5, decimal_places=2)  # in force
    owner_anchor = models.DecimalField(max_digits=5, decimal_places=2)  # the last one the owner chose
    strategy = models.CharField(max_length=10, default=terms.Strategy.VWAP_EMA.value)
    stop_loss_pct = models.DecimalField(max_digits=5, decimal_places=2, null=True, blank=True)
    thesis = models.TextField(default="", blank=True)
    disproof = models.TextField(default="", blank=True)
    target_price = models.BigIntegerField(null=True, blank=True)
    usd_target = DollarsField(default=no_dollars, editable=False)
    chart_only = models.BooleanField(default=False)
    suspended = models.BooleanField(default=False)
    parameters = models.JSONField(default=dict, blank=True)
    rule_file = models.CharField(max_length=30, default="", blank=True)
    watch_until = models.DateTimeField(null=True)  # a temporary watchlist place ends then
    created_at = models.DateTimeField()


class AnchorOverride(models.Model):
    """Every approved change of an anchor."""

    append_only = True

    ticker = models.CharField(max_length=12, db_index=True)
    before = models.DecimalField(max_digits=5, decimal_places=2)
    after = models.DecimalField(max_digits=5, decimal_places=2)
    author = models.CharField(max_length=12)
    proposal = models.PositiveIntegerField()
    at = models.DateTimeField()

    class Meta:
        db_table = "dynamic_anchor_overrides"


class TickerPrompt(models.Model):
    """The owner's philosophy text for one ticker. The highest version is the active one."""

    ticker = models.CharField(max_length=12)
    version = models.PositiveIntegerField()
    text = models.TextField()
    at = models.DateTimeField()

    class Meta:
        db_table = "ticker_prompts"
        constraints = [models.UniqueConstraint(fields=["ticker", "version"], name="one_prompt_version")]


class SellBlock(models.Model):
    """A stored `ledger.guard.Block`. Blocked buys are kept here too."""

    at = models.DateTimeField(db_index=True)
    layer = models.CharField(max_length=2)
    ticker = models.CharField(max_length=12)
    side = models.CharField(max_length=4)
    reason = models.TextField()
    inputs = models.JSONField()
    proposal = models.PositiveIntegerField(null=True)

    class Meta:
        db_table = "sell_blocks"
