import pytest

from approvals.execution.opening import open_account
from installation import clock, secrets
from ledger.brokers import reading, snapshot
from ledger.brokers.checks import checks
from ledger.terms import Mode
from market.kis import keys
from market.kis.client import Client
from market.kis.errors import Rejected

PAGE = "/settings/broker/"


@pytest.fixture
def typed(kis, monkeypatch):
    """The fake's keys as the owner would type them, with none in the environment."""
    kis.add("005930", "삼성전자", 71_000, held=21)
    for name in set(kis.env) - set(kis.url_env):
        monkeypatch.delenv(name)
    values = {"app_key": kis.app_key, "app_secret": kis.app_secret, "account": kis.account}
    return {f"kis_mock-{name}": value for name, value in values.items()}


def test_keys_are_proved_read_only_before_they_are_saved_and_never_shown(kis, typed, owner_client):
    page = owner_client.post(f"{PAGE}kis_mock/keys/", typed, follow=True).text
    report = owner_client.post(f"{PAGE}kis_mock/test/").text
    assert keys.load("kis_mock").app_secret == kis.app_secret
    assert "••••3456-01" in page and "20,000,000원 · 1종목" in report
    assert not any(text in page + report for text in (*typed.values(), kis.token))
    assert kis.requests.count("tokenP") == 1 and not any(name.startswith("order") for name in kis.requests)
    owner_client.post(f"{PAGE}kis_mock/forget/")
    assert not keys.exist("kis_mock") and not secrets.get("KIS_MOCK_TOKEN")


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("app_secret", "x" * 30, "App Secret을 다시"),
        ("account", "11112222", "계좌번호가"),
        ("account", "12", "8자리"),
    ],
)
def test_keys_that_do_not_work_are_not_saved(kis, typed, owner_client, field, value, advice):
    page = owner_client.post(f"{PAGE}kis_mock/keys/", typed | {f"kis_mock-{field}": value}).text
    assert advice in page and kis.app_key not in page and not keys.exist("kis_mock")


def test_a_mistyped_key_does_not_cost_the_working_one_its_token(kis, typed, owner_client):
    owner_client.post(f"{PAGE}kis_mock/keys/", typed)
    owner_client.post(f"{PAGE}kis_mock/keys/", typed | {"kis_mock-app_secret": "x" * 30})
    assert [check.result for check in checks()] == ["ok"] * 4
    assert kis.refusals == []


def test_doctor_skips_a_paper_account_and_says_what_a_live_one_lacks(db):
    assert [check.result for check in checks()] == ["skipped"]
    open_account(Mode.KIS_LIVE)
    missing, switch = checks()
    assert (missing.result, switch.result) == ("failed", "warning")
    assert "증권사 탭" in missing.fix and "TRADING_ROOM_LIVE=1" in switch.fix


def test_an_irp_account_is_explained_and_not_saved(kis, typed, owner_client):
    kis.product = "29"
    page = owner_client.post(f"{PAGE}kis_mock/keys/", typed | {"kis_mock-account": f"{kis.account}-29"}).text
    assert "퇴직연금(IRP)" in page and "22(연금저축)" in page and not keys.exist("kis_mock")
    irp = keys.parse("kis_mock", kis.app_key, kis.app_secret, f"{kis.account}-29")
    with pytest.raises(Rejected, match=r"IRP.*APBK1744"):
        reading.orders(Client(irp), clock.today())


@pytest.mark.parametrize(("number", "product"), [("50129999", "01"), ("50123456", "22"), ("99993456", "01")])
def test_keys_for_another_account_are_saved_only_when_the_owner_says_so(
    kis, typed, owner_client, number, product
):
    for _ in range(2):  # renewing the same account's keys asks nothing
        assert owner_client.post(f"{PAGE}kis_mock/keys/", typed).status_code == 302
    before = keys.load("kis_mock")
    kis.account, kis.product = number, product
    other = typed | {"kis_mock-account": f"{number}-{product}"}
    page = owner_client.post(f"{PAGE}kis_mock/keys/", other).text
    assert "다른 계좌(" in page and "kis_mock-other_account" in page and keys.load("kis_mock") == before
    owner_client.post(f"{PAGE}kis_mock/keys/", other | {"kis_mock-other_account": "on"})
    assert (keys.load("kis_mock").account, keys.load("kis_mock").product) == (number, product)


def test_deleting_the_keys_first_does_not_skip_the_question(kis, typed, owner_client):
    open_account(Mode.KIS_MOCK)
    snapshot.refreshed(Mode.KIS_MOCK, reading.Balance(0, {}), clock.now(), "••••9999-01").save()
    page = owner_client.post(f"{PAGE}kis_mock/keys/", typed).text
    assert "••••9999-01" in page and "새 계좌의 잔고" in page and not keys.exist("kis_mock")
