from django.urls import path

from trading_room.pages.imports import plans, statements, views

urlpatterns = [
    path("imports/", views.choose, name="imports"),
    path("imports/universe/<uuid:token>/", views.universe, name="import_universe"),
    path("imports/holdings/<uuid:token>/", views.holdings, name="import_holdings"),
    path(
        "imports/holdings/<uuid:token>/columns/",
        views.back_on_problem(statements.columns),
        name="import_columns",
    ),
    path("imports/undo/<int:number>/", statements.undo, name="import_undo"),
    path("imports/plans/", plans.all_plans, name="holding_plans"),
    path("imports/history/<uuid:token>/", views.history, name="import_history"),
]
