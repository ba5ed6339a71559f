from django.urls import path

from trading_room.pages.lab import views

urlpatterns = [
    path("replay/", views.lab, name="lab"),
    path("replay/new/", views.new_run, name="lab_new"),
    path("replay/<int:pk>/", views.run_detail, name="lab_run"),
]
