import pytest

from agents.manager.models import Document, Feed
from agents.manager.research import feeds
from installation import clock
from tests.agents.manager.office import ARTICLE, news, review_answer, review_now, view
from tests.fakes.channel_preview import Loopback
from tests.scene import HYNIX, SAMSUNG

RSS = f"""<?xml version="1.0" encoding="%s"?><rss version="2.0"><channel><title>반도체 리서치</title>
<item><title>삼성전자 &lt;b&gt;탐방&lt;/b&gt;</title><link>https://research.invalid/1</link>
<description><![CDATA[<p>{ARTICLE}</p><script>alert(1)</script>]]></description>
<pubDate>Fri, 06 Mar 2026 09:00:00 +0900</pubDate></item>
<item><title>날짜 없는 글</title><link>javascript:alert(1)</link></item>
<item><title>오래된 글</title><pubDate>Mon, 06 Mar 2017 09:00:00 +0900</pubDate></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>블로그</title><entry><id>a</id><title>메모리</title>
<updated>2031-01-01T00:00:00Z</updated><content type="html">SK하이닉스 증설</content></entry></feed>"""


@pytest.fixture
def publish(scene, monkeypatch):
    """Serves bytes on loopback, and gives their address."""
    pages = {}

    def answer(handler):
        handler.reply(200 if pages[handler.path] else 404, pages[handler.path])

    def publish(body):
        pages[path := f"/{len(pages)}"] = body
        return server.url + path

    monkeypatch.setattr("agents.scout.sources.links.public_address", lambda host, port: "127.0.0.1")
    with Loopback() as server:
        server.answer = answer
        yield publish


@pytest.mark.parametrize("encoding", ["utf-8", "euc-kr"])
def test_a_feed_is_stored_once_as_plain_text(publish, encoding):
    Feed.objects.create(url=publish((RSS % encoding).encode(encoding)))
    feeds.read_feeds()
    feeds.read_feeds()
    assert Feed.objects.get().title == "반도체 리서치"
    assert list(Document.objects.order_by("published_at").values_list("title", "body", "url", "tickers")) == [
        ("삼성전자 탐방", ARTICLE.strip(), "https://research.invalid/1", f" {SAMSUNG} "),
        ("날짜 없는 글", "", "", ""),
    ]


def test_a_bad_feed_says_why_and_does_not_stop_the_next(publish, tmp_path):
    (local := tmp_path / "feed.xml").write_text(ATOM)
    for body in (b"<html><body>blog</body></html>", str(local).encode(), b"", ATOM.encode()):
        Feed.objects.create(url=publish(body))
    feeds.read_feeds()
    page, path, missing, good = Feed.objects.order_by("pk").values_list("error", flat=True)
    assert "피드가 아닙니다" in page
    assert (path, good) == (page, "")
    assert "404" in missing
    assert list(Document.objects.values_list("tickers", "published_at")) == [(f" {HYNIX} ", clock.now())]


def test_a_review_can_rest_on_a_feeds_article(scene, publish, model):
    scene.hold(SAMSUNG, 10)
    Feed.objects.create(url=publish((RSS % "utf-8").encode()))
    feeds.read_feeds()
    model.answers(review_answer(view(verdict="유지", sources=["https://research.invalid/1"])))
    assert review_now().verdicts.get().stance == "유지"


@pytest.mark.parametrize(
    ("page", "stance"),
    [(f"<html><body><article><p>{ARTICLE}</p></article></body></html>", "유지"), ("", "미확인")],
    ids=["opens", "gone"],
)
def test_a_headline_counts_once_its_article_is_opened(scene, publish, model, monkeypatch, page, stance):
    scene.hold(SAMSUNG, 10)
    model.answers(review_answer(view(verdict="유지", sources=[news(url=publish(page.encode()))])))
    monkeypatch.setattr(clock, "is_simulated", lambda: False)
    assert review_now().verdicts.get().stance == stance
    assert ("미리 계약" in model.prompts[0]) is bool(page)


@pytest.mark.parametrize(
    "written",
    [
        *("Fri, 06 Mar 2026 09:00:00 KST", "Fri, 06 Mar 2026 09:00:00", "2026-03-06 09:00:00"),
        *("2026-03-06T09:00:00", "2026-03-06T09:00:00+09:00", "2026-03-06T00:00:00.000Z"),
        *("Fri, 06 Mar 2026 00:00:00 GMT", "Thu, 05 Mar 2026 19:00:00 EST", "2026-03-06 09:00:00 KST"),
    ],
)
def test_a_date_with_no_zone_is_korean(publish, written):
    Feed.objects.create(
        url=publish((RSS % "utf-8").replace("Fri, 06 Mar 2026 09:00:00 +0900", written).encode())
    )
    feeds.read_feeds()
    assert Document.objects.earliest("published_at").published_at.isoformat() == "2026-03-06T00:00:00+00:00"
