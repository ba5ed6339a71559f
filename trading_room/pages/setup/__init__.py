from django.urls import path

from trading_room.pages.setup import steps
from trading_room.pages.stocks.lists import suggestions

urlpatterns = [
    path("setup/", steps.account, name="setup"),
    path("setup/universe/", steps.universe, name="setup_universe"),
    path("setup/plans/", steps.plans, name="setup_plans"),
    path("setup/confirm/", steps.confirm, name="setup_confirm"),
    path("setup/companies/", suggestions, name="setup_suggestions"),
]
