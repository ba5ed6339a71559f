from playwright.sync_api import expect

from ledger import records
from tests.market.files.savings import SAVINGS, sample


def test_from_nothing_to_a_first_card_on_a_phone_with_every_source_down(open_tab, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(21 * 1024 * 1024)
    (tmp_path / "잔고.xlsx").write_bytes(SAVINGS["xlsx"](sample("holdings")))
    page = open_tab("/", phone=True)
    page.get_by_text("이미 가진 주식이 있어요").click()
    chooser = page.get_by_label("잔고나 매매 내역 파일")
    chooser.set_input_files(tmp_path / "large.csv")
    assert "20 MB" in chooser.evaluate("input => input.validationMessage")
    chooser.set_input_files(tmp_path / "잔고.xlsx")
    page.get_by_role("button", name="다음").click()
    expect(page.get_by_text("AI 공급망 250종목")).to_be_visible()
    page.get_by_role("button", name="다음").click()

    page.get_by_label("종목", exact=True).fill("한미")
    expect(page.locator("#companies option")).to_have_count(1)
    page.get_by_label("종목", exact=True).fill("한미반도체")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="한미반도체 빼기")).to_be_visible()
    page.get_by_role("button", name="다음").click()
    expect(page.get_by_role("row", name="삼성에피스홀딩스")).to_contain_text("455,000원")
    page.get_by_role("button", name="시작하기").click()

    expect(page.get_by_text("보유 종목 3개 들여오기").first).to_be_attached()
    assert page.url.endswith("/cards/1/")
    assert records.load_plans()["042700"].anchor == 10
