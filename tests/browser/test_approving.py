import pytest
from django.db.models import F
from playwright.sync_api import expect

from approvals import door
from approvals.core.cards import Author
from approvals.models import Message, Press
from installation import changes, clock
from tests.scene import HYNIX, SAMSUNG, Scene

FILLED = "승인 · 체결 완료"


@pytest.fixture
def scene(transactional_db):
    scene = Scene()
    scene.buy(author=Author.TICKER)
    yield scene
    clock.simulate(None)


@pytest.fixture
def tab(scene, open_tab):
    def tab(path="/cards/1/", **options):
        page = open_tab(path, **options)
        expect(page.locator("html")).to_have_attribute("data-socket", "open")
        expect(page.locator("#messages")).not_to_be_empty()
        page.evaluate("window.neverReloaded = true")
        return page

    return tab


def approve_button(page):
    return page.locator("main [data-press]").first


def say(page, text):
    page.get_by_label("메시지").fill(text)
    page.get_by_label("메시지").press("Enter")


def by_typing(page):
    say(page, "1번 승인")


def by_two_presses_of_a_key(page):
    approve_button(page).press("Enter")
    expect(approve_button(page)).to_contain_text("한 번 더")
    page.keyboard.press("Enter")


def by_double_click(page):
    approve_button(page).dblclick()


@pytest.mark.parametrize("approve", [by_typing, by_two_presses_of_a_key, by_double_click])
def test_an_approval_fills_in_two_tabs_without_a_reload(scene, tab, approve):
    phone, desk = tab("/cards/", phone=True), tab()
    approve(desk)
    for page in (desk, phone):
        expect(page.locator("main")).to_contain_text(FILLED)
        expect(page.locator(".receipt")).to_contain_text("삼성전자 10주 매수 체결")
        assert page.evaluate("window.neverReloaded")
    assert scene.book.position(SAMSUNG).quantity == 10


def test_the_reply_shows_the_fill_before_the_log_does_and_no_line_twice(scene, tab):
    page, held = tab(), []
    page.route("**/chat/log/*", lambda route: held.append(route))
    by_typing(page)
    expect(page.locator(".receipt")).to_have_count(1)
    page.unroute("**/chat/log/*")
    expect(page.locator("#messages")).to_have_attribute("data-newest", str(Message.objects.latest("pk").pk))
    expect(page.locator("#messages .message")).to_have_count(Message.objects.count())
    expect(page.locator(".receipt")).to_have_count(1)


def test_a_log_drawn_before_the_fill_does_not_take_it_off_the_screen(scene, tab):
    page, held = tab(), []
    page.route("**/chat/log/*", lambda route: held.append((route, route.fetch())))
    changes.announce("chat")
    while not held:
        page.wait_for_timeout(10)
    by_typing(page)
    expect(page.locator(".receipt")).to_have_count(1)
    route, outdated = held.pop()
    with page.expect_request("**/chat/log/*"):
        route.fulfill(response=outdated)
    assert page.locator(".receipt").count() == 1
    page.unroute_all(behavior="ignoreErrors")


@pytest.fixture
def slow_rejection(scene, tab):
    """A page on which "반려" is still on its way, and "승인" has been typed after it."""
    page, held = tab(), []
    page.route("**/chat/send/", lambda route: held.append(route), times=1)
    say(page, "1번 반려")
    by_typing(page)
    while not held:
        page.wait_for_timeout(10)
    expect(page.locator("#composer")).to_have_attribute("aria-busy", "true")
    return page, held[0]


def test_a_slow_rejection_is_not_overtaken_by_a_later_approval(scene, slow_rejection):
    page, route = slow_rejection
    route.continue_()
    expect(page.locator(".mine .bubble")).to_have_text(["1번 반려", "1번 승인"])
    assert not scene.book.positions


def test_after_a_failed_line_the_rest_return_to_the_box_unsent(scene, slow_rejection):
    page, route = slow_rejection
    route.abort()
    expect(page.get_by_label("메시지")).to_have_value("1번 반려\n1번 승인")
    assert not Message.objects.filter(role="owner").exists()


def reject_by_button(page):
    page.locator("main .decide summary").click()
    page.locator("main").get_by_role("button", name="반려하기").click()


def pause(page):
    page.get_by_role("button", name="거래 중지").first.click()


VETOES = [("**/decline/", reject_by_button), ("**/pause/", pause)]


def hold_back(page, address, send):
    held = []
    page.route(address, lambda route: route.continue_() if held else held.append(route))
    send(page)
    while not held:
        page.wait_for_timeout(10)
    return held[0]


@pytest.mark.parametrize(("address", "veto"), VETOES)
def test_a_typed_approval_does_not_overtake_a_button_but_other_lines_go(scene, tab, address, veto):
    page = tab()
    hold_back(page, address, veto)
    by_typing(page)
    say(page, "2번 반려")
    expect(page.locator("#composer [role=alert]")).to_contain_text("보내지 않았습니다")
    expect(page.get_by_label("메시지")).to_have_value("1번 승인")
    expect(page.locator(".mine .bubble")).to_have_text(["2번 반려"])
    assert not scene.book.positions


@pytest.mark.parametrize("fails", [False, True])
def test_a_queued_approval_gives_way_to_a_pause_pressed_after_it(scene, tab, fails):
    page = tab()
    line = hold_back(page, "**/chat/send/", lambda page: say(page, "2번 반려"))
    by_typing(page)
    pausing = hold_back(page, "**/pause/", pause)
    if fails:
        pausing.abort()
        expect(page.locator(".toast")).to_contain_text("아직 거래될 수")
    line.continue_()
    expect(page.get_by_label("메시지")).to_have_value("1번 승인")
    assert not scene.book.positions


def test_a_first_press_under_way_when_a_pause_fails_does_not_arm(scene, tab):
    page = tab()
    first = hold_back(page, "**/press/", lambda page: approve_button(page).click())
    hold_back(page, "**/pause/", pause).abort()
    expect(page.locator(".toast")).to_contain_text("아직 거래될 수")
    first.continue_()
    expect(approve_button(page)).not_to_have_attribute("aria-busy", "true")
    assert Press.objects.count() == 1 and approve_button(page).inner_text() == "승인"


def test_a_failed_pause_says_so_and_disarms_the_button(scene, tab):
    page = tab()
    page.evaluate("performance.now = () => 0")
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더")
    hold_back(page, "**/pause/", pause).abort()
    expect(page.locator(".toast")).to_contain_text("아직 거래될 수")
    expect(approve_button(page)).to_have_text("승인")


def test_a_second_press_that_arrives_too_late_says_so_and_does_not_arm(scene, tab):
    page = tab()
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더")
    route = hold_back(page, "**/press/", lambda page: approve_button(page).click())
    expect(approve_button(page)).to_have_text("보내는 중…")
    Press.objects.update(at=F("at") - door.ARMED_FOR)
    route.continue_()
    expect(page.locator(".toast")).to_contain_text("늦게 닿아")
    expect(approve_button(page)).to_have_text("승인")
    assert not scene.book.positions


@pytest.mark.parametrize(
    ("address", "hold_off"), [("**/chat/send/", lambda page: say(page, "1번 반려")), *VETOES]
)
def test_a_press_does_not_overtake_what_is_still_on_its_way(scene, tab, address, hold_off):
    page, held = tab(), []
    page.route(address, lambda route: held.append(route), times=1)
    hold_off(page)
    approve_button(page).dispatch_event("click")
    expect(page.get_by_text("아직 오지 않아")).to_be_visible()
    assert not Press.objects.exists()
    held[0].abort()
    page.wait_for_timeout(100)
    approve_button(page).dispatch_event("click")
    expect(approve_button(page)).to_contain_text("한 번 더 눌러 승인")


def test_every_press_behind_a_failed_pause_is_dropped(scene, tab):
    page = tab()
    route = hold_back(page, "**/pause/", pause)
    approve_button(page).evaluate("(button) => [1, 2, 3].forEach(() => button.click())")
    route.abort()
    expect(page.locator(".toast")).to_contain_text("승인하지 않았습니다")
    page.wait_for_timeout(300)
    expect(approve_button(page)).to_have_text("승인")
    assert not Press.objects.exists()


def test_taps_made_while_a_press_is_stalled_are_not_sent_later(scene, tab):
    page, held = tab(), []
    page.route("**/press/", lambda route: held.append(route), times=1)
    approve_button(page).evaluate("(button) => [1, 2, 3].forEach(() => button.click())")
    expect(page.get_by_text("아직 오지 않아")).to_be_visible()
    held[0].continue_()
    expect(approve_button(page)).to_contain_text("한 번 더 눌러 승인")
    page.wait_for_timeout(300)
    assert Press.objects.count() == 1 and not scene.book.positions


@pytest.mark.parametrize("lose", [lambda route: route.abort(), lambda route: route.fulfill(status=504)])
def test_a_lost_answer_to_the_second_press_says_that_it_may_have_traded(scene, tab, lose):
    page = tab()
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더 눌러 승인")
    page.route("**/press/", lambda route: (route.fetch(), lose(route)))
    approve_button(page).click()
    expect(page.locator(".toast")).to_contain_text("승인됐을 수도")
    assert scene.book.positions


@pytest.mark.parametrize("reloaded", [False, True])
def test_returned_lines_leave_apart_and_one_that_did_arrive_counts_once(scene, slow_rejection, reloaded):
    page, route = slow_rejection
    route.fetch()
    route.abort()
    expect(page.get_by_label("메시지")).to_have_value("1번 반려\n1번 승인")
    if reloaded:
        page.reload()
        expect(page.locator("#composer [role=alert]")).to_contain_text("남아 있습니다")
    page.get_by_label("메시지").press("Enter")
    expect(page.locator(".mine .bubble")).to_have_text(["1번 반려", "1번 승인"])
    assert not scene.book.positions


def test_a_tick_that_did_not_arrive_goes_back_with_its_button(scene, tab):
    scene.buy(HYNIX)
    page = tab("/cards/together/")
    page.route("**/together/?*", lambda route: route.abort())
    page.locator("#tick-2").click()
    expect(page.locator("#tick-2")).to_be_checked()
    expect(page.get_by_role("button", name="2건 승인")).to_be_visible()


def test_one_press_does_nothing_even_if_delivered_twice(scene, tab):
    page = tab()
    page.clock.install()
    page.route("**/press/", lambda route: (route.fetch(), route.continue_()))
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더 눌러 승인")
    page.clock.fast_forward(10_500)
    expect(approve_button(page)).to_have_text("승인")
    assert Press.objects.count() == 1 and not scene.book.positions


def test_a_move_of_3_01_percent_asks_again_and_3_percent_does_not(scene, tab):
    scene.buy(HYNIX)
    page = tab("/cards/2/")
    scene.price(HYNIX, 103_010)
    by_double_click(page)
    expect(page.locator("main .card")).to_contain_text("다시 계산했으니")
    expect(page.locator("main .card")).to_contain_text("1주 103,010원")
    assert not scene.book.positions

    page = tab("/cards/1/")
    scene.price(SAMSUNG, 72_100)
    by_double_click(page)
    expect(page.locator("main .card")).to_contain_text(FILLED)


def test_a_card_that_expired_on_screen_never_trades(scene, tab, visitor):
    visitor.route(
        "**/cards/1/", lambda route: route.abort() if "x-live" in route.request.headers else route.continue_()
    )
    page = tab()
    scene.wait(hours=72)
    by_double_click(page)
    expect(page.locator("#messages")).to_contain_text("이미 '만료' 상태")
    assert not scene.book.positions


def test_a_void_card_never_trades_and_offers_a_successor(scene, tab):
    page = tab()
    scene.hold(HYNIX)
    expect(page.locator("main .card")).to_contain_text("무효")
    by_typing(page)
    expect(page.locator("main").get_by_role("link", name="3번 보기")).to_be_visible()
    expect(page.locator("#chat-card-3 [data-press]")).to_have_text("승인")
    assert SAMSUNG not in scene.book.positions


def test_a_refresh_spares_typing_and_an_armed_button(scene, tab):
    page = tab("/cards/")
    page.evaluate("performance.now = () => 0")  # the button stays armed however slow the machine is
    page.locator("#chat-card-1 summary").click()
    page.locator("#chat-words-1").fill("너무 비쌈")
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더")
    scene.buy(HYNIX)
    expect(page.locator("#inbox-card-2")).to_be_visible()
    expect(page.locator("#chat-card-2")).to_be_visible()
    expect(page.locator("#inbox-card-1 [data-press]")).to_contain_text("한 번 더")
    page.get_by_role("button", name="반려하기").click()
    expect(page.locator("#chat-card-1")).to_have_class("card closed")
    assert scene.card(1).note == "너무 비쌈"


def test_the_page_is_whole_again_after_a_dropped_connection(scene, tab, visitor):
    visitor.add_init_script("""
        window.WebSocket = class extends WebSocket {
            constructor(address) { super(address); window.socket = this; }
        }
    """)
    page = tab()
    visitor.set_offline(True)
    page.evaluate("socket.close()")
    expect(page.locator("html")).to_have_attribute("data-socket", "closed")
    scene.approve(scene.card(1))
    expect(page.locator("main .card")).not_to_contain_text(FILLED)
    visitor.set_offline(False)
    expect(page.locator("main .card")).to_contain_text(FILLED)
    assert page.evaluate("window.neverReloaded")


def test_on_a_phone_a_refused_line_is_kept_and_nothing_scrolls_sideways(scene, tab):
    page = tab("/", phone=True)
    page.get_by_role("button", name="대화", exact=True).click()
    say(page, "가" * 5000)
    expect(page.locator("#composer [role=alert]")).to_contain_text("2,000자까지")
    expect(page.get_by_label("메시지")).to_have_value("가" * 5000)
    assert not Message.objects.filter(role="owner").exists()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_candles_are_drawn_and_follow_the_price(scene, tab):
    page = tab(f"/stocks/{SAMSUNG}/", phone=True)
    legend = page.locator("trading-chart [part=legend]")
    expect(legend).to_contain_text("VWAP 70,000")
    scene.prices[SAMSUNG] = 71_000
    scene.wait(minutes=5)
    changes.announce("prices")
    expect(legend).to_contain_text("종 71,000")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_reload_disarms_typing_does_not_scroll_and_saving_loses_nothing(scene, tab):
    page = tab()
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더")
    page.reload()
    approve_button(page).click()
    expect(approve_button(page)).to_contain_text("한 번 더")
    assert not scene.book.positions

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"/stocks/{SAMSUNG}/")
    page.get_by_label("메시지").press_sequentially("abc")
    assert page.evaluate("scrollY") == 0

    page.locator("#philosophy summary").click()
    page.locator("#id_text").fill("급락에 팔지 않는다")
    page.locator("[name=form][value=plan]").evaluate("save => save.click()")
    expect(page.get_by_text("계획을 저장했습니다.")).to_be_visible()
    expect(page.locator("#id_text")).to_have_value("급락에 팔지 않는다")
