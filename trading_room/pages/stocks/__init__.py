from django.urls import path, register_converter
from django.urls.converters import StringConverter

from trading_room.pages.stocks import charts, detail, lists


class Ticker(StringConverter):
    regex = r"[^/\x00]+"  # PostgreSQL cannot even look for a NUL


register_converter(Ticker, "ticker")

urlpatterns = [
    path("stocks/", lists.stocks, name="stocks"),
    path("stocks/search/", lists.search, name="stock_search"),
    path("stocks/suggestions/", lists.suggestions, name="stock_suggestions"),
    path("stocks/universe/", lists.universe, name="universe"),
    path("stocks/<ticker:ticker>/", detail.stock, name="stock"),
    path("stocks/<ticker:ticker>/candles/", charts.candles, name="stock_candles"),
    path("stocks/<ticker:ticker>/watch/", detail.watch, name="stock_watch"),
    path("stocks/<ticker:ticker>/drop/", detail.drop, name="stock_drop"),
]
