from django.urls import path

from trading_room.pages.settings import calendar, preferences, principles

urlpatterns = [
    path("settings/", preferences.preferences, name="settings"),
    path("settings/principles/", principles.principles, name="principles"),
    path("settings/calendar/", calendar.calendar, name="calendar"),
]
