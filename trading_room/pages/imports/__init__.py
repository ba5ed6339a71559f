from django.urls import path

from trading_room.pages.imports import views

urlpatterns = [
    path("imports/", views.choose, name="imports"),
    path("imports/universe/<uuid:token>/", views.universe, name="import_universe"),
    path("imports/holdings/<uuid:token>/", views.holdings, name="import_holdings"),
    path("imports/history/<uuid:token>/", views.history, name="import_history"),
]
