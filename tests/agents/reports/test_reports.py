from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.reports import schedule
from agents.reports.files import report_file
from agents.reports.models import Report, Score
from agents.reports.preferences import ReportPreferences
from approvals.models import Message
from installation import clock
from tests.history import DAYS, STOCK, save_closes, save_levels
from trading_room.work.performance import look_back

SATURDAY = date(2026, 3, 14)
FIRST_WEEK = "/reports/weekly/2026-03-13/"
PAGES = ("/performance/", "/performance/days/", "/performance/days.csv", "/scorecard/", "/reports/")


@pytest.fixture
def invested(history):
    save_closes(STOCK, range(100, 180))
    save_levels("KOSPI", range(1_000, 1_081), [date(2026, 3, 6), *DAYS])
    history.go(0, 10).invest(10, 100)
    return history


def announced():
    return list(Message.objects.filter(kind="report").order_by("pk").values_list("text", "link"))


def test_the_week_is_reported_once_on_saturday_morning(invested):
    for hour, count in ((8, 0), (9, 1), (10, 1)):
        invested.go(SATURDAY, hour)
        look_back()
        schedule.attend(clock.now())
        assert Report.objects.count() == count
    assert announced() == [("2026년 3월 둘째 주 보고서: 수익률 +4.00%, KOSPI +0.50%, 손익 +40원", FIRST_WEEK)]
    name, content = report_file(FIRST_WEEK)
    assert (name, "+4.00%" in content.decode()) == ("trading-room-weekly-2026-03-13.html", True)
    assert [report_file(link) for link in ("/reviews/1/", "/reports/weekly/2026-13-45/", "")] == [None] * 3


def test_after_downtime_every_report_is_written_and_only_the_newest_announced(invested):
    invested.go(date(2026, 4, 6), 12)
    look_back()
    assert Report.objects.filter(kind="weekly").count() == 4
    assert [link for _, link in announced()] == [
        "/reports/weekly/2026-04-03/",
        "/reports/monthly/2026-03-31/",
    ]
    assert Report.objects.get(kind="monthly").return_pct == pytest.approx(16)


def test_a_kind_that_is_switched_off_is_not_written(invested):
    ReportPreferences(weekly=False).save()
    invested.go(date(2026, 4, 1), 9)
    look_back()
    assert [report.kind for report in Report.objects.all()] == ["monthly"]


@pytest.mark.parametrize("missing", ["받지 못한 종목", "KOSPI 종가를 받지 못해"])
def test_a_report_waits_a_while_for_closes_and_then_says_they_are_missing(history, missing):
    save_closes(STOCK, [100] * (5 if "KOSPI" in missing else 3))
    save_levels("KOSPI", [1_000] * (3 if "KOSPI" in missing else 5))
    history.go(0, 10).invest(10, 100)
    history.go(SATURDAY, 9)
    look_back()
    assert not Report.objects.exists()
    schedule.attend(clock.at(SATURDAY, 12))
    assert missing in Report.objects.get().html


def test_a_report_is_read_downloaded_and_written_again_after_a_correction(invested, owner_client):
    invested.go(SATURDAY, 9)
    look_back()
    assert FIRST_WEEK in owner_client.get("/reports/").text
    assert "script" not in owner_client.get(FIRST_WEEK)["Content-Security-Policy"]
    download = owner_client.get(f"{FIRST_WEEK}download/")
    assert "attachment" in download["Content-Disposition"] and download.content == report_file(FIRST_WEEK)[1]
    invested.post("dividend", STOCK, amount=60, at=clock.at(DAYS[1]))
    owner_client.post(f"{FIRST_WEEK}rewrite/")
    assert Report.objects.get().profit == 100
    assert owner_client.get("/reports/weekly/2026-02-31/").status_code == 404


@pytest.mark.parametrize(
    "query",
    [
        "",
        "?first=어제&span=x&page=0&fate=%00&kind=%00",
        "?first=9999-12-31",
        "?first=0001-01-01&last=0001-01-01",
    ],
)
def test_pages_open_whatever_is_asked(history, owner_client, query):
    assert {owner_client.get(page + query).status_code for page in PAGES} == {200}
    history.post("deposit", amount=1_000)
    assert {owner_client.get(page + query).status_code for page in PAGES} == {200}


def test_the_daily_file_holds_the_working(invested, owner_client):
    invested.go(1)
    assert owner_client.get("/performance/days.csv").text.splitlines()[1:] == [
        '"2026-03-09",1000,1000,0,0.0,0.0,1001.0,0.0',
        '"2026-03-10",1010,0,10,1.0,1.0,1002.0,1.0',
    ]


def test_the_number_of_queries_does_not_grow_with_the_history(invested, owner_client):
    def queries_by(first, last):
        for day in range(first, last):
            invested.go(day, 11).invest(1, 100, f"{day:06}")
            save_closes(f"{day:06}", [100] * 40)
            calls = [[f"{day:06}", 1, 100, 100]]
            Score.objects.create(
                key=day, at=clock.now(), agent="ticker", model=day, fate="expired", calls=calls
            )
        invested.go(last, 12)
        look_back()
        with CaptureQueriesContext(connection) as queries:
            assert {owner_client.get(page).status_code for page in PAGES} == {200}
        return len(queries)

    assert queries_by(1, 8) == queries_by(8, 23)


def test_years_beyond_the_monthly_table_are_one_link_away(history, owner_client):
    history.go(date(2022, 12, 28)).post("deposit", amount=1_000)
    history.go(0)
    assert "?first=2022-12-28&amp;last=2023-12-31" in owner_client.get("/performance/").text
