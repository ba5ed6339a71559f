from playwright.sync_api import expect

from approvals.execution.opening import open_account
from tests.fakes.model_api import FakeApi


def test_the_owner_connects_a_local_model_and_sees_the_test_come_back(open_tab):
    open_account()
    server = FakeApi()
    server.load([("answer", {"greeting": "안녕하세요."})])
    try:
        page = open_tab("/settings/models/", phone=True)
        local = page.locator("#openai_compatible")
        local.get_by_text("연결과 모델").click()
        local.get_by_label("서버 주소").fill(server.url)
        local.get_by_role("button", name="연결 테스트").click()

        expect(local.get_by_text("정상")).to_be_visible()
        local.get_by_role("button", name="켜기").click()
        expect(local.get_by_text("사용 중")).to_be_visible()
    finally:
        server.close()
