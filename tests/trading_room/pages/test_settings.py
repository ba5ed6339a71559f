from datetime import date, time, timedelta

import pytest

from approvals.chat.waiting import BriefingPreferences
from approvals.preferences import CardPreferences
from installation import clock, state
from ledger.records import load_principles
from market.calendar import load_calendar
from trading_room.pages import navigation
from trading_room.pages.settings.preferences import PreferencesForm, groups

pytestmark = pytest.mark.usefixtures("scene")


def as_shown(group, **changes):
    values = {field.name: field.value() for field in PreferencesForm(group)} | changes
    return {"group": group.key} | {
        f"{group.key}-{name}": value for name, value in values.items() if value is not False
    }


def test_every_group_saves_unchanged_as_it_is_shown(owner_client):
    assert CardPreferences in groups()
    for group in groups():
        assert owner_client.post("/settings/", as_shown(group)).status_code == 302, group
        assert group.load() == group()


def test_a_preference_is_saved_and_can_be_reset(owner_client):
    owner_client.post("/settings/", as_shown(CardPreferences, expiry_hours=24, paper_waits_for_open=True))
    assert CardPreferences.load() == CardPreferences(expiry_hours=24, paper_waits_for_open=True)
    owner_client.post("/settings/", {"group": "cards", "reset": ""})
    assert CardPreferences.load() == CardPreferences()


def test_the_main_choices_are_saved_together_or_not_at_all_and_leave_the_rest_of_their_groups(owner_client):
    CardPreferences(expiry_hours=24, paper_waits_for_open=True).save()
    sent = {
        "group": "main",
        "main-briefing-times": "점심",
        "main-cards-stop_rings_at_night": "on",
        "main-trading-commission_pct": "0.1",
        "main-trading-us_commission_pct": "0.25",
    }
    assert 'class="error"' in owner_client.post("/settings/", sent).text
    assert not CardPreferences.load().stop_rings_at_night
    owner_client.post("/settings/", sent | {"main-briefing-times": "8:00"})
    assert BriefingPreferences.load().times == "08:00"
    assert CardPreferences.load() == CardPreferences(
        expiry_hours=24, paper_waits_for_open=True, stop_rings_at_night=True
    )


@pytest.mark.parametrize("bad", [{"expiry_hours": 0}, {"price_band_pct": 0}, {"price_band_pct": "NaN"}])
def test_a_value_out_of_range_saves_nothing(owner_client, bad):
    assert 'class="error"' in owner_client.post("/settings/", as_shown(CardPreferences, **bad)).text
    assert CardPreferences.load() == CardPreferences()


def test_principles_change_only_by_an_approved_card(scene, owner_client):
    owner_client.post(
        "/settings/principles/", {"cash_floor_pct": 20, "max_weight_pct": 30, "text": "길게 본다"}
    )
    assert load_principles().cash_floor_pct == 15
    scene.approve(scene.card(1))
    page = owner_client.get("/settings/principles/").text
    assert "현금 20% 이상" in page and "현금 15% 이상" in page


def test_a_day_can_be_closed_shifted_and_given_back(owner_client):
    day = date(2026, 3, 10)
    owner_client.post("/settings/calendar/", {"day": day})
    assert load_calendar().session(day) is None
    owner_client.post("/settings/calendar/", {"day": day, "opens": "10:00", "closes": "16:30"})
    assert "10:00–16:30" in owner_client.get("/settings/calendar/").text
    refused = owner_client.post("/settings/calendar/", {"day": day, "opens": "11:00", "closes": "10:00"})
    assert "마감은 개장보다" in refused.text
    owner_client.post("/settings/calendar/", {"day": day, "remove": ""})
    assert load_calendar().session(day).opens.time() == time(9)


@pytest.mark.parametrize(
    ("path", "tab"),
    [("/", "현황"), ("/cards/3/chain/", "결재함"), ("/settings/principles/", "원칙"), ("/chat/", None)],
)
def test_the_menu_marks_where_the_owner_is(path, tab):
    current = [each.label for section in navigation.sections(path) for each in section.tabs if each.current]
    assert current == ([tab] if tab else [])


def test_a_live_refresh_leaves_flash_messages_for_the_next_page(owner_client):
    owner_client.post("/settings/", as_shown(CardPreferences))
    assert "저장했습니다" not in owner_client.get("/", headers={"X-Live": "1"}).text
    assert "저장했습니다" in owner_client.get("/").text


def test_the_clock_can_be_moved_only_in_the_demo(scene, owner_client, settings):
    start = clock.now()
    assert owner_client.post("/demo/advance/", {"step": "bar"}).status_code == 404
    settings.DEMO = True
    state.put("demo", {"label": "지어낸 시장", "ends_at": (start + timedelta(days=9)).isoformat()})
    assert "지어낸 시장" in owner_client.get("/settings/").text
    assert owner_client.post("/demo/advance/", {"step": "year"}).status_code == 422
    assert owner_client.post("/demo/advance/", {"step": "bar"}).status_code == 204
    assert clock.now() == start + timedelta(minutes=5)


def test_a_benchmark_must_be_listed(scene, owner_client):
    def refused(symbol):
        sent = {"group": "performance", "performance-benchmark": symbol}
        return "상장 목록에 없는" in owner_client.post("/settings/", sent).text

    assert [refused(each) for each in ("KOSPY", "999999", "005930", "코스닥")] == [True, True, False, False]
