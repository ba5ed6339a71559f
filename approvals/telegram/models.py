from django.db import models
from django.utils import timezone


class Pairing(models.Model):
    """The one person the bot listens to. In a private chat their id is also the chat's."""

    bot_id = models.BigIntegerField(primary_key=True)
    user_id = models.BigIntegerField()
    name = models.CharField(max_length=200)
    paired_at = models.DateTimeField(default=timezone.now)
    mirrored_at = models.DateTimeField(default=timezone.now)


class Incoming(models.Model):
    """The owner's message or press, stored before Telegram is told that it arrived, and deleted once answered."""

    key = models.CharField(max_length=100, unique=True)
    text = models.TextField()  # a press's is its button's data
    query_id = models.CharField(max_length=64, default="")  # set for a press
    telegram_id = models.BigIntegerField(null=True)  # the message whose button it was
    at = models.DateTimeField(null=True)  # null: a press that waited for an unknown time
    typed = models.BooleanField(default=True)  # False: forwarded, edited or not text


class Outgoing(models.Model):
    """One Telegram message, to send or already sent. A long room message takes several."""

    class State(models.TextChoices):
        PENDING = "pending"
        LIVE = "live"  # sent, and following its card
        SENT = "sent"
        FAILED = "failed"

    message = models.PositiveBigIntegerField(db_index=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING, db_index=True)
    title = models.TextField(default="")
    text = models.TextField(default="")
    quoted = models.BooleanField(default=False)
    rings = models.BooleanField(default=False)
    chart_of = models.CharField(max_length=12, default="")  # a ticker: send its picture instead of text
    file_at = models.CharField(max_length=300, default="")  # a link: send the file behind it instead
    number = models.PositiveIntegerField(
        null=True, db_index=True
    )  # of the card whose status and buttons it carries
    revision = models.PositiveIntegerField(null=True)
    leg = models.PositiveSmallIntegerField(null=True)  # of a to-do: it follows that order instead
    telegram_id = models.BigIntegerField(null=True)
    sent_at = models.DateTimeField(null=True)
    shown = models.TextField(default="")  # the status and buttons as last sent
    armed = models.CharField(max_length=8, default="")  # the button waiting for its second press
    armed_by = models.CharField(max_length=100, default="")
    armed_at = models.DateTimeField(null=True)
    ticks = models.JSONField(null=True)  # of a list of cards: whether each is ticked, by its number then
