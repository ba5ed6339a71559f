from django.urls import path, register_converter
from django.urls.converters import IntConverter

from trading_room.pages.cards import deciding, proposing, reading, standing, together


class CardNumber(IntConverter):
    regex = "[0-9]{1,9}"  # more would not fit the column


register_converter(CardNumber, "card")

urlpatterns = [
    path("cards/", reading.inbox, name="inbox"),
    path("cards/history/", reading.history, name="card_history"),
    path("cards/together/", together.together, name="together"),
    path("cards/together/review/", together.review, name="together_review"),
    path("cards/together/press/", together.press, name="together_press"),
    path("cards/new/", proposing.propose, name="propose"),
    path("cards/rebalance/", proposing.rebalance, name="rebalance"),
    path("cards/own/", proposing.record, name="own_trade"),
    path("cards/<card:number>/fill/", deciding.fill, name="card_fill"),
    path("cards/standing/", standing.standing, name="standing"),
    path("cards/standing/protect/", standing.protect, name="protect"),
    path("cards/standing/alerts/<card:pk>/drop/", standing.drop_alert, name="drop_price_alert"),
    path("cards/<card:number>/", reading.card, name="card"),
    path("cards/<card:number>/press/", deciding.press, name="card_press"),
    path("cards/<card:number>/decline/", deciding.decline, name="card_decline"),
    path("pause/", deciding.pause, name="pause"),
    path("resume/", deciding.resume, name="resume"),
]
