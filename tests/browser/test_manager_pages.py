from playwright.sync_api import expect

from tests.agents.manager.office import ARTICLE, news, review_answer, view
from tests.fakes.model import model  # noqa: F401
from tests.scene import SAMSUNG, scene  # noqa: F401

MARKUP = '<img src=x onerror="document.title=1"> [링크](javascript:alert(1))'


def test_a_requested_review_and_a_chat_answer_arrive_live_as_text(open_tab, scene, model):  # noqa: F811
    scene.hold(SAMSUNG, 10)
    source = news(title=f"기사 {MARKUP}", body=ARTICLE)
    model.answers(
        review_answer(view(SAMSUNG, "유지", None, [source], f"이유 {MARKUP}")),
        {"reply": f"대답 {MARKUP}", "proposal": None, "principles": None},
    )
    page = open_tab("/reviews/")
    page.get_by_role("button", name="지금 리뷰").click()
    expect(page.get_by_text(f"이유 {MARKUP}")).to_be_visible()
    page.get_by_text("근거와 다음 점검").click()
    expect(page.get_by_text(f"기사 {MARKUP}")).to_be_visible()
    page.get_by_placeholder("궁금한 것").fill("요즘 어때?")
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"대답 {MARKUP}")).to_be_visible()
    expect(page.locator("img[src=x], a[href^=javascript]")).to_have_count(0)
