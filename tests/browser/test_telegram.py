# ruff: noqa: F401, F811
from playwright.sync_api import expect

from tests.fakes.bot_api import TOKEN, bot_api, start_bot
from tests.scene import SAMSUNG, scene


def test_pairing_then_two_presses_on_telegram_update_an_open_tab(
    transactional_db, scene, open_tab, start_bot
):
    scene.buy(SAMSUNG, 10)
    api = start_bot(paired=False, token="")
    settings = open_tab("/settings/telegram/", phone=True)
    settings.get_by_label("봇 토큰").fill(TOKEN)
    settings.get_by_role("button", name="저장").click()
    expect(settings.get_by_role("link", name="@room_bot")).to_be_visible()
    api.deliver(api.typed(settings.locator("#pairing-code").inner_text()))
    expect(settings.locator("#telegram .badge")).to_have_text("연결됨")

    page = open_tab("/cards/1/")
    expect(page.locator("html")).to_have_attribute("data-socket", "open")
    card = api.shown("승인 대기")
    for _ in range(2):
        api.tap(card, "approve:1:1")
    expect(page.locator("main")).to_contain_text("승인 · 체결 완료")
    assert scene.book.position(SAMSUNG).quantity == 10
