import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from agents.manager.models import Discovery, Document, EarningsNote, Feed, Memo, Pick, Review
from installation import clock, jobs
from ledger import plans, records
from tests.agents.manager.office import ARTICLE, news, review_answer, review_now, view
from tests.scene import SAMSUNG
from trading_room.work.registry import run_pending

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script> **굵게** [링크](javascript:alert(3))'
PAGES = ("/reviews/", f"/reviews/stocks/{SAMSUNG}/", "/discovery/", "/research/", "/research/documents/")


def main(client, path):
    response = client.get(path)
    assert response.status_code == 200
    return BeautifulSoup(response.content, "html.parser").main


def fill(model, text):
    source = news(title=f"{text} {Review.objects.count()}", body=ARTICLE, url="javascript:alert(4)")
    model.answers(review_answer(view(SAMSUNG, "유지", None, [source], text), view(text), summary=text))
    review = review_now()
    cited, now = review.verdicts.get().sources, clock.now()
    discovery = Discovery.objects.create(at=now, automatic=True, universe=1, summary=text, notes=[text])
    words = {"thesis": text, "disproof": text, "risks": text, "sources": cited}
    Pick.objects.create(
        discovery=discovery, rank=1, ticker=SAMSUNG, price=1, score=1, factors=[], backed=True, **words
    )
    EarningsNote.objects.create(at=now, ticker=SAMSUNG, period=review.pk, summary=text)
    Memo.objects.create(text=text, ticker=SAMSUNG)
    feed = Feed.objects.create(url=f"https://research.invalid/{review.pk}", title=text)
    Document.objects.create(
        feed=feed, title=text, body=text, tickers=f" {SAMSUNG} ", published_at=now, seen_at=now
    )


def test_empty_pages_say_what_to_do_and_unknown_ones_are_not_found(scene, owner_client):
    assert all(main(owner_client, path).select(".empty") for path in PAGES)
    unknown = (
        "/reviews/0/",
        f"/reviews/{10**30}/",
        "/discovery/9/",
        "/reviews/stocks/%00/",
        "/reviews/stocks/X/",
        "/research/memos/9/",
    )
    assert {owner_client.get(path).status_code for path in unknown} == {404}


def test_markup_in_news_and_answers_stays_text(scene, model, owner_client):
    scene.hold(SAMSUNG, 10)
    fill(model, MARKUP)
    for path in PAGES:
        page = main(owner_client, path)
        assert MARKUP in page.get_text()
        assert page.select("img, script, [onerror], [href^=javascript]") == []


def test_queries_do_not_grow_with_the_records(scene, model, owner_client):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in PAGES:
                owner_client.get(path)
        return len(captured)

    scene.hold(SAMSUNG, 10)
    fill(model, "글")
    few = queries()
    for _ in range(3):
        fill(model, "글")
    assert queries() <= few


def test_the_history_shows_when_the_verdict_or_the_thesis_changed(scene, model, owner_client):
    scene.hold(SAMSUNG, 10)
    source = news(body=ARTICLE)
    steps = [
        ("첫 논리", "유지"),
        ("첫 논리", "유지"),
        ("새 논리", "유지"),
        ("새 논리", "보류"),
        ("새 논리", "보류"),
    ]
    for number, (thesis, stance) in enumerate(steps):
        plans.edit(replace(records.load_plans()[SAMSUNG], thesis=thesis))
        model.answers(review_answer(view(SAMSUNG, stance, None, [source], str(number))))
        review_now()
    page = main(owner_client, PAGES[1])
    assert [each.text for each in page.select(".timeline .lines")] == ["3", "2", "0"]
    assert [each.text for each in page.select("del")] == ["첫 논리"]
    assert len(main(owner_client, f"{PAGES[1]}?all=1").select(".timeline > li")) == 5


@pytest.mark.parametrize(("path", "rows"), [("/reviews/", Review), ("/discovery/", Discovery)])
def test_a_request_shows_as_working_and_two_presses_run_once(scene, owner_client, path, rows):
    scene.hold(SAMSUNG, 10)
    owner_client.post(f"{path}request/")
    owner_client.post(f"{path}request/")
    assert "하는 중" in main(owner_client, path).text
    run_pending(["models"])
    assert "하는 중" not in main(owner_client, path).text
    assert rows.objects.count() == 1


def test_a_memo_is_written_edited_and_deleted(scene, owner_client):
    refused = owner_client.post("/research/memos/", {"text": "적던 글", "company": "없는회사"})
    assert all(words in refused.text for words in ("찾지 못했습니다", "적던 글"))
    owner_client.post("/research/memos/", {"text": "길게 본다", "company": "삼성전자"})
    memo = Memo.objects.get(ticker=SAMSUNG)
    assert "길게 본다" in main(owner_client, f"/research/memos/{memo.pk}/").textarea.text
    owner_client.post(f"/research/memos/{memo.pk}/", {"text": "짧게 본다", "company": ""})
    assert list(Memo.objects.values_list("ticker", "text")) == [("", "짧게 본다")]
    owner_client.post(f"/research/memos/{memo.pk}/delete/")
    assert not Memo.objects.exists()


def test_a_feed_must_be_a_new_web_address(scene, owner_client):
    for url in (
        "ftp://research.example.com/rss",
        "피드",
        "research.example.com/rss",
        "https://research.example.com/rss",
    ):
        owner_client.post("/research/feeds/", {"url": url})
    feed = Feed.objects.get()
    assert (feed.url, jobs.is_waiting("research_feeds")) == ("https://research.example.com/rss", True)
    owner_client.post(f"/research/feeds/{feed.pk}/delete/")
    assert not Feed.objects.exists()
