from django.db import models


class SourceHealth(models.Model):
    """How an outside source last answered."""

    key = models.CharField(max_length=60, primary_key=True)
    name = models.CharField(max_length=100)
    succeeded_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    error = models.CharField(max_length=300, default="")


class Collected(models.Model):
    """When one kind of data was last fetched for a ticker."""

    kind = models.CharField(max_length=20)
    ticker = models.CharField(max_length=12)
    at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)  # the source was up, but had nothing usable for this ticker
    error = models.CharField(max_length=300, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "ticker"], name="one_collected")]


class Dividend(models.Model):
    """What one share was, or will be, paid before tax, in its own currency."""

    ticker = models.CharField(max_length=12)
    ex_day = models.DateField()  # the first day on which a buyer does not get it
    per_share = models.DecimalField(max_digits=16, decimal_places=6)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "ex_day"], name="one_dividend")]


class PriceBreak(models.Model):
    """A change of a ticker's price scale, as after a split."""

    class State(models.TextChoices):
        OPEN = "open"
        RESCALED = "rescaled"
        DISMISSED = "dismissed"

    ticker = models.CharField(max_length=12)
    last_day = models.DateField()  # the last day traded on the old scale
    last_close = models.BigIntegerField()
    base_price = models.BigIntegerField()  # that close on the new scale
    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)
    ratio = models.CharField(max_length=20, default="")  # what it was rescaled by: "50", "1/5"
    card_number = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "last_day"], name="one_price_break")]
