from django.urls import reverse

from agents.manager.models import Review
from agents.scout.models import Channel, Message, Signal
from approvals import intake
from installation import clock
from ledger.terms import Side
from tests.agents.scan.staging import buy, fire, rotate
from tests.scene import EPIS, HYNIX, SAMSUNG
from trading_room.pages.agents import decisions


def scout_signal(ticker, text):
    now = clock.now()
    channel = Channel.objects.create(name="tips")
    message = Message.objects.create(channel=channel, number=1, text=text, posted_at=now, first_seen_at=now)
    scores = {"source_reliability": 0.8, "web_verified": 1, "conviction": 0.9, "stance": "bullish"}
    return Signal.objects.create(
        message=message,
        ticker=ticker,
        recommendation="BUY_CANDIDATE",
        evidence_kr="수주",
        as_of=now,
        **scores,
    )


def test_the_chain_runs_from_post_to_fill(scene, model, owner_client, django_assert_max_num_queries):
    post = scout_signal(EPIS, "<b>대형 수주</b>")
    model.answers(buy(1, EPIS, reason="<i>강합니다</i>"), rotate({EPIS: 8}))
    (card,) = fire(scene, EPIS)
    scene.approve(card)

    with django_assert_max_num_queries(35):
        page = owner_client.get(reverse("chain", args=[card.number])).content.decode()

    chain = page[page.index('id="chain"') :]
    expected = [
        "&lt;b&gt;대형 수주",
        "삼성에피스홀딩스 매수 신호",
        "[B] Stock",
        "&lt;i&gt;강합니다",
        "[S] Scout",
    ]
    places = [chain.index(text) for text in [*expected, "1번 안건", "1번 승인", "<h2>주문", "<h2>체결"]]
    assert places == sorted(places)
    assert f"{EPIS}: 0.90, BUY_CANDIDATE. <untrusted>수주</untrusted>" in model.prompts[1]
    post.refresh_from_db()
    assert post.delivered_to_strategy


def results(client, **query):
    rows = client.get(reverse("decisions"), query).context["rows"]
    return [(row["agent"], row["result"]) for row in rows]


def test_the_timeline_holds_cards_holds_skips_failures_and_stops(scene, model, owner_client, monkeypatch):
    scene.hold(HYNIX, 10)
    model.answers(buy(0, action="HOLD"))
    model.fails()
    fire(scene, SAMSUNG)
    scene.wait(minutes=5)
    scene.price(HYNIX, 90_000)
    intake.check_stops(scene.wait())
    for signal in ((SAMSUNG, Side.SELL), EPIS):
        scene.wait(minutes=5)
        fire(scene, signal)
    newest_first = [
        ("종목 에이전트", "판단 없음"),
        ("규칙", "건너뜀"),
        ("규칙", "안건"),
        ("종목 에이전트", "관망"),
    ]

    assert results(owner_client) == results(owner_client, agent="nonsense", page="x") == newest_first
    assert (
        results(owner_client, result="hold")
        == results(owner_client, q="삼성전자", agent="ticker")
        == newest_first[3:]
    )
    assert results(owner_client, q="없는회사") == []
    monkeypatch.setattr(decisions, "PAGE_SIZE", 1)
    assert [line for page in (1, 2, 3) for line in results(owner_client, page=page)] == newest_first


def test_the_managers_reviews_take_their_place_in_the_timeline(scene, owner_client):
    for summary in ("먼저", "나중"):
        scene.wait(minutes=5)
        fire(scene, (SAMSUNG, Side.SELL))
        scene.wait(minutes=5)
        review = Review.objects.create(at=clock.now(), automatic=True, summary=summary)
    assert reverse("review", args=[review.pk]) in owner_client.get(reverse("decisions")).text
    assert results(owner_client, q="삼성전자") == [("규칙", "건너뜀")] * 2
    assert results(owner_client) == [("매니저", "관망"), ("규칙", "건너뜀")] * 2
