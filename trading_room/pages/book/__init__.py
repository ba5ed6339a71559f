from django.urls import path

from trading_room.pages.book import exports, views

urlpatterns = [
    path("book/", views.entries, name="book"),
    path("book/entries.csv", exports.entries, name="book_export"),
    path("book/holdings.csv", exports.holdings, name="holdings_export"),
    path("book/new/<slug:kind>/", views.new_entry, name="book_entry"),
    path("book/<int:version>/reverse/", views.reverse_entry, name="book_reversal"),
]
