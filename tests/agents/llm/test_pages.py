import pytest
from django.urls import reverse

from agents.llm import gateway, resting
from agents.llm.gateway import NoDecision
from agents.llm.routing import Routing
from approvals.execution.opening import open_account
from installation import secrets
from tests.agents.llm.verdict import BUY, ask
from trading_room.work.registry import run_pending


@pytest.fixture
def browser(owner_client):
    open_account()
    return owner_client


def press(browser, name, action, **typed):
    fields = {f"{name}-{field}": value for field, value in typed.items()}
    response = browser.post(reverse("model_provider", args=[name]), {"action": action, **fields}, follow=True)
    return response.content.decode()


def test_pasting_a_key_and_switching_on_is_one_step_and_the_key_is_never_shown(browser):
    page = press(browser, "claude_sdk", "on", secret=" sk-ant-0123456789\n")

    assert gateway.has_model("ticker")
    assert secrets.get("ANTHROPIC_API_KEY") == "sk-ant-0123456789"
    assert "sk-ant-0123456789" not in page
    press(browser, "claude_sdk", "off", forget="on")
    assert (gateway.has_model("ticker"), secrets.get("ANTHROPIC_API_KEY")) == (False, "")


def test_what_is_not_installed_cannot_be_switched_on(browser):
    assert "Claude Code: claude 명령이 설치되어 있지 않습니다." in press(browser, "claude_cli", "on")
    assert not gateway.has_model("ticker")


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("http://127.0.0.1:11434", "http://127.0.0.1:11434/v1"),
        ("http://localhost:8080/v1/chat/completions/", "http://localhost:8080/v1"),
        ("localhost:8080", ""),
        ("http://[bad", ""),
        ("http://me:password@localhost/v1", ""),
    ],
)
def test_a_server_address_is_tidied_or_refused(browser, typed, saved):
    press(browser, "openai_compatible", "on", base_url=typed)

    assert (Routing.load().base_url, gateway.has_model("ticker")) == (saved, bool(saved))


def test_a_model_name_cannot_be_a_flag(browser):
    assert "모델 이름에는" in press(browser, "claude_cli", "save", model="--tools=Bash")
    assert Routing.load().models == {}


def test_the_test_button_calls_a_resting_provider_and_wakes_it(browser, provider):
    provider("codex_cli", ("logged out", None), ("answer", {"greeting": "안녕하세요."}))
    with pytest.raises(NoDecision):
        ask()
    assert "로그인 필요" in browser.get(reverse("model_settings")).content.decode()

    assert "연결을 확인하는 중" in press(browser, "codex_cli", "test")
    run_pending()

    assert "정상" in browser.get(reverse("model_settings")).content.decode()
    assert resting.current("codex_cli") is None


def test_a_chain_is_reordered_and_a_repeat_is_refused(browser):
    address = reverse("model_chain", args=["ticker"])
    chosen = {"ticker-provider1": "gemini_cli", "ticker-model1": "pro", "ticker-provider3": "claude_sdk"}

    browser.post(address, chosen)
    refused = browser.post(address, chosen | {"ticker-provider2": "gemini_cli"})

    assert refused.status_code == 422
    links = [(link.provider, link.model) for link in Routing.load().chains["ticker"]]
    assert links == [("gemini_cli", "pro"), ("claude_sdk", "")]


def test_a_call_shows_its_prompt_answer_and_cost_as_plain_text(
    browser, provider, django_assert_max_num_queries
):
    provider("claude_sdk", ("answer", BUY | {"reason": "<script>answer</script>"}))
    replies = [ask("<img src=prompt>") for _ in range(4)]

    page = browser.get(reverse("call", args=[replies[0].call_id])).content.decode()
    with django_assert_max_num_queries(25):
        listing = browser.get(reverse("calls"))

    assert "&lt;img src=prompt&gt;" in page
    assert "&lt;script&gt;answer" in page
    (day,) = listing.context["usage"]
    assert (day["calls"], day["tokens"], float(day["dollars"])) == (4, 3760, pytest.approx(0.00808))
    assert len(browser.get(reverse("calls"), {"show": "scout"}).context["page"]) == 0
