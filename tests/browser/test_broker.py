"""The real `up` process, from an empty folder to a book that equals the broker's."""

from datetime import date, timedelta

from playwright.sync_api import expect

from installation.clock import at
from tests.browser.conftest import WIDE
from tests.fakes.kis import FakeKis
from tests.fakes.naver import FakeNaver
from tests.isolation import ROOT
from tests.processes import PASSWORD, Installation
from tests.shifted_clock import ShiftedClock

TUESDAY = date(2026, 12, 22)
PATIENCE_MS = 120_000  # this runs at the mock service's real rate, one call a second


def set_up(page, kis):
    page.get_by_label("KIS 모의투자").check()
    page.get_by_role("link", name="증권사를 연결").click()
    keys = page.locator("#kis_mock")
    keys.get_by_label("App Key").fill(kis.app_key)
    keys.get_by_label("App Secret").fill(kis.app_secret)
    keys.get_by_label("계좌번호").fill(f"{kis.account}-01")
    keys.get_by_role("button", name="확인하고 저장").click()
    page.get_by_role("link", name="처음 설정으로").click()
    page.get_by_label("KIS 모의투자").check()
    for _ in range(2):
        page.get_by_role("button", name="다음").click()
    page.get_by_label("종목", exact=True).fill("삼성전자")
    page.get_by_label("운용 방식").select_option("vwap_ema")
    page.get_by_role("button", name="다음").click()
    page.get_by_role("button", name="시작하기").click()


def approve(page):
    page.locator("main [data-press]").first.dblclick()


def test_set_up_scan_approval_partial_fill_cancel_and_an_equal_book(browser, tmp_path):
    clock = ShiftedClock(tmp_path / "offset", at(TUESDAY, 10, 0) + timedelta(seconds=30))
    with (
        FakeNaver(now=clock.now) as naver,
        FakeKis(now=clock.now) as kis,
        browser.new_context(viewport=WIDE) as tabs,
    ):
        for market in (naver, kis):
            market.add("005930", "삼성전자", 70_000)
            market.add("0126Z0", "삼성에피스홀딩스", 500_000, **{"held": 3} if market is kis else {})
        room = Installation(tmp_path, clock.program, PYTHONPATH=str(ROOT), **naver.env, **kis.url_env)
        with room.serving("up", "--port", 0) as server:
            tabs.set_default_timeout(PATIENCE_MS)
            page = tabs.new_page()

            def shows(text):
                expect(page.locator("main")).to_contain_text(text, timeout=PATIENCE_MS)

            page.goto(server.link)
            for field in ("new_password1", "new_password2"):
                page.locator(f"[name={field}]").fill(PASSWORD)
            page.locator("[name=new_password2]").press("Enter")
            set_up(page, kis)
            shows("삼성에피스홀딩스")
            approve(page)
            shows("승인 · 반영 완료")

            # Nothing but beat starts the scan, when the clock passes a multiple of five minutes.
            page.goto(f"{server.address}/cards/")
            kis.trade("005930", 71_000, depth=2)
            clock.move_to(at(TUESDAY, 10, 55) + timedelta(seconds=20))
            naver.draw("005930", [70_000] * 60 + [69_700, 70_000] * 4 + [69_700, 71_000])
            shows("삼성전자")
            page.goto(f"{server.address}/cards/2/")
            assert kis.orders == []
            approve(page)
            shows("승인 · 일부 체결, 주문 중")

            clock.move_to(clock.now() + timedelta(minutes=5))
            shows("체결되지 않아 취소했습니다")
            page.goto(f"{server.address}/cards/")
            shows("2번에서 체결되지 않고 남은 수량")
            page.goto(f"{server.address}/settings/broker/")
            shows("장부와 맞았습니다")
            rows = [row.split("\t") for row in page.locator("#broker-state tbody tr").all_inner_texts()]
    [order] = kis.orders
    assert (order.code, order.filled, order.remaining) == ("005930", 2, 0) and order.quantity > 2
    assert rows == [
        ["현금(D+2)", f"{kis.cash:,}원", f"{kis.cash:,}원"],
        ["삼성에피스홀딩스", "3주", "3주"],
        ["삼성전자", "2주", "2주"],
    ]
    assert kis.requests.count("tokenP") == 1 and set(kis.refusals) <= {"EGW00201"}
    assert kis.token not in (tmp_path / "server.log").read_text()
