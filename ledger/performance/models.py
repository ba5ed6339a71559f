from django.db import models


class DayEnd(models.Model):
    """The account at the end of one trading day. Derived from the book and stored prices, so it can be redone."""

    day = models.DateField()
    equity = models.BigIntegerField()
    cash = models.BigIntegerField()  # won and dollars together
    holdings = models.JSONField()  # {ticker: [shares, price]}
    flows = models.JSONField(null=True)  # the fields of each `valuing.Flow`
    growth = models.FloatField()  # the day's time-weighted factor: 1.01 is +1%
    untouched = models.JSONField(null=True)  # the opening portfolio's {"cash", "holdings"}, once there is one
    untouched_growth = models.FloatField()
    awaiting = models.BooleanField()  # a close had not arrived yet, and an older price stood in
    version = models.PositiveIntegerField()  # of the book it was worked out from
    dollars = models.FloatField(default=0)  # the dollars among `cash`
    rate = models.FloatField(null=True)  # the USD/KRW that they and US shares were valued at

    class Meta:
        abstract = True


class Valuation(DayEnd):
    """Of the whole portfolio."""

    day = models.DateField(primary_key=True)

    class Meta:
        indexes = [models.Index(fields=["day"], condition=models.Q(awaiting=True), name="awaiting_closes")]


class AccountValuation(DayEnd):
    """Of one account among several."""

    account = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "day"], name="one_valuation_a_day")]
