"""What is known of the broker. Read and written through `snapshot` and `trouble`."""

from django.db import models

from ledger.fields import DollarsField, no_dollars


class BrokerSnapshot(models.Model):
    """The balance as last read, and how it compared with the book; see `snapshot.Snapshot`."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    mode = models.CharField(max_length=10)
    account = models.CharField(max_length=20, default="")
    cash = models.BigIntegerField()
    taken_at = models.DateTimeField()
    book_version = models.PositiveIntegerField(null=True)
    compared_at = models.DateTimeField(null=True)
    agreed_at = models.DateTimeField(null=True)
    cash_difference = models.BigIntegerField(null=True)  # null: neither cash nor shares differ
    first_seen_at = models.DateTimeField(null=True)
    confirmed = models.BooleanField(default=False)
    asked_on = models.DateField(null=True)
    has_us = models.BooleanField(default=False)
    us_failure = models.TextField(default="")
    dollars = DollarsField(null=True)
    usd_krw = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    cash_final_at = models.DateTimeField(null=True)
    dollar_difference = DollarsField(default=no_dollars)


class BrokerPosition(models.Model):
    """A stock that the broker holds, or that the book has and the broker does not."""

    snapshot = models.ForeignKey(BrokerSnapshot, models.CASCADE, related_name="positions")
    ticker = models.CharField(max_length=20)
    name = models.TextField(default="")
    quantity = models.BigIntegerField(default=0)
    sellable = models.BigIntegerField(default=0)
    cost = models.BigIntegerField(default=0)
    price = models.BigIntegerField(default=0)
    usd_cost = DollarsField(default=no_dollars)
    usd_price = DollarsField(default=no_dollars)
    exchange = models.CharField(max_length=3, default="")
    difference = models.BigIntegerField(default=0)  # the broker's shares less the book's, when last compared
    disputed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "ticker"], name="one_broker_position")]


class BrokerConnection(models.Model):
    """Whether the broker answers, and whether it should be asked again soon."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    failing_since = models.DateTimeField(null=True)
    failure = models.TextField(default="")
    reconciliation_wanted = models.BooleanField(default=False)
