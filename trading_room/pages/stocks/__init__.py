from django.urls import path

from trading_room.pages.stocks import charts, detail, lists

urlpatterns = [
    path("stocks/", lists.stocks, name="stocks"),
    path("stocks/search/", lists.search, name="stock_search"),
    path("stocks/suggestions/", lists.suggestions, name="stock_suggestions"),
    path("stocks/universe/", lists.universe, name="universe"),
    path("stocks/<str:ticker>/", detail.stock, name="stock"),
    path("stocks/<str:ticker>/candles/", charts.candles, name="stock_candles"),
    path("stocks/<str:ticker>/watch/", detail.watch, name="stock_watch"),
    path("stocks/<str:ticker>/drop/", detail.drop, name="stock_drop"),
]
