from django.db import models


class Valuation(models.Model):
    """The account at the end of one trading day. Derived from the book and stored prices, so it can be redone."""

    day = models.DateField(primary_key=True)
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
        indexes = [models.Index(fields=["day"], condition=models.Q(awaiting=True), name="awaiting_closes")]
