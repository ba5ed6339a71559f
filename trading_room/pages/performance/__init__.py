"""Looking back: the account's return, the scorecard, and the reports."""

from django.urls import path, re_path

from trading_room.pages.performance import reports, returns, scorecard, taxes

REPORT = r"^reports/(?P<kind>weekly|monthly)/(?P<last>\d{4}-\d\d-\d\d)/"

urlpatterns = [
    path("performance/", returns.show, name="performance"),
    path("performance/days/", returns.days, name="performance_days"),
    path("performance/days.csv", returns.days_file, name="performance_file"),
    path("performance/taxes/", taxes.show, name="taxes"),
    path("performance/taxes.csv", taxes.download, name="taxes_file"),
    path("scorecard/", scorecard.show, name="scorecard"),
    path("reports/", reports.shelf, name="reports"),
    re_path(REPORT + "$", reports.read, name="report"),
    re_path(REPORT + "download/$", reports.download, name="report_download"),
    re_path(REPORT + "rewrite/$", reports.rewrite, name="report_rewrite"),
]
