from django.urls import path, re_path

from trading_room.pages.lab import rules, views

urlpatterns = [
    path("replay/", views.lab, name="lab"),
    path("replay/new/", views.new_run, name="lab_new"),
    path("replay/<int:pk>/", views.run_detail, name="lab_run"),
    path("replay/sweeps/", rules.sweeps, name="lab_sweeps"),
    path("replay/sweeps/<int:pk>/", rules.sweep_detail, name="lab_sweep"),
    re_path(r"^replay/plan/(?P<ticker>[\w.-]+)/$", rules.plan_rule, name="lab_plan"),
    path("replay/adopt/", rules.adopt, name="lab_adopt"),
]
