"""Reading t.me/s pages and saved posts, and the `scout` command."""

import gzip
import json
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from agents.scout.sources.page import Unavailable, parse_page
from agents.scout.sources.saved import read_posts
from installation import clock
from installation.problems import Problem
from tests.processes import Installation

LINES = [
    {
        "ch": "a",
        "id": 7,
        "ts": "2026-07-01 09:30",
        "text": "삼성전자 3분기 영업이익 10조원, 20% 증가 https://n.example/1",
    },
    {
        "ch": "a",
        "id": 8,
        "ts": "2026-07-01 09:31",
        "text": "좋은 아침\u2028입니다",
        "link": "https://t.me/a/8",
    },
]


@pytest.fixture
def read(shared):
    def read(name):
        (path,) = (shared / "data").glob(f"**/telegram_html/**/{name}.html")
        return parse_page(path.read_bytes())

    return read


@pytest.mark.parametrize(
    ("name", "count"), [("WalterBloomberg", 20), ("ztb_qaz", 5), ("prstnk_eprst", 1), ("aurum_eng", 18)]
)
def test_a_whole_page_gives_its_posts_oldest_first(read, name, count):
    page = read(name)
    numbers = [post.number for post in page.posts]
    assert (len(numbers), numbers) == (count, sorted(numbers))
    assert page.title
    assert all(post.html and "Please open Telegram" not in post.text for post in page.posts)
    undated = [post.number for post in page.posts if not post.posted_at]
    assert undated == ([38814] if name == "ztb_qaz" else [])  # that file ends in the middle of its last post


def test_every_fragment_is_one_post_unless_it_is_a_service_post_or_empty(shared):
    paths = list((shared / "data").glob("**/fragments/*.html"))
    counts = {path.stem: len(parse_page(path.read_bytes()).posts) for path in paths}
    assert len(counts) == 25
    assert counts == {name: int(not name.startswith(("service", "no_posts"))) for name in counts}


@pytest.mark.parametrize("name", ["no_feed_unlimitedhangout", "no_feed_durov"])
def test_a_page_without_a_feed_is_unavailable_not_empty(read, name):
    with pytest.raises(Unavailable):
        read(name)


def test_a_reply_has_its_own_words_and_time(read):
    (post,) = read("text_reply_to_video").posts
    assert (post.number, post.text) == (20, "Reply to a video (not recorded in telegram)")
    assert post.posted_at == datetime(2023, 2, 24, 7, 38, 31, tzinfo=UTC)


def test_media_forwards_and_emoji(read):
    assert len(read("photo_multiple").posts[0].images) > 1
    assert read("forwarded_text_message").posts[0].forwarded_from
    assert read("emoji_message").posts[0].text == "👍"
    assert read("sticker_message").posts[0].text == ""


def test_a_quote_and_a_link_preview_are_not_the_body():
    (post,) = parse_page("""
        <div class="tgme_widget_message" data-post="Some/5">
          <a class="tgme_widget_message_reply" href="https://t.me/Some/4">
            <div class="tgme_widget_message_text js-message_reply_text">quoted</div></a>
          <div class="tgme_widget_message_text js-message_text">F&amp;F<br/>둘째 줄 <a href="?q=%23tag">#tag</a>
            <a href="https://n.example/?a=1&amp;amp;b=2" onclick="x">기사</a><a href="javascript:x">!</a></div>
          <a class="tgme_widget_message_link_preview" href="https://n.example/2">
            <div class="link_preview_description">previewed</div></a>
        </div>""").posts
    assert post.text == "F&F\n둘째 줄 #tag 기사!"
    assert post.links == ("https://n.example/?a=1&b=2", "https://n.example/2")


def _jsonl(separator="\n"):
    return separator.join(json.dumps(line, ensure_ascii=False) for line in LINES)


@pytest.mark.parametrize(
    "data",
    [
        _jsonl().encode(),
        _jsonl("\r\n\r\n").encode("utf-8-sig"),
        _jsonl().encode("utf-16"),
        gzip.compress(_jsonl().encode()),
        json.dumps(LINES, indent=2).encode(),
    ],
    ids=["plain", "windows", "utf-16", "gzip", "array"],
)
def test_saved_posts_read_alike_however_they_were_saved(data):
    posts = read_posts(data)
    assert [(post.number, post.text) for post in posts] == [(line["id"], line["text"]) for line in LINES]
    assert posts[0].posted_at == datetime(2026, 7, 1, 9, 30, tzinfo=clock.KST)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"id": 1, "text": ""}\n{"id": 2, "te', "2번째 줄이 JSON이 아닙니다"),
        ('{"id": 1}', "text"),
        ('{"id": "x", "text": ""}', "id"),
        ('{"id": 1, "text": "", "ts": "어제"}', "ts"),
        ("<html><body>Contact</body></html>", "피드"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        read_posts(data.encode())


def test_the_command_prints_one_record_per_post_with_no_database(tmp_path):
    (tmp_path / "posts.jsonl").write_text(_jsonl(), encoding="utf-8")
    (tmp_path / "listing.csv").write_text("종목코드,종목명\n005930,삼성전자\n", encoding="cp949")
    arguments = ("scout", tmp_path / "posts.jsonl", "--listing", tmp_path / "listing.csv")
    call_command(*arguments, "--json", stdout=(as_json := StringIO()))
    call_command(*arguments, stdout=(as_text := StringIO()))
    assert json.loads(as_json.getvalue()) == [
        {"id": 7, "text": LINES[0]["text"], "tickers": ["005930"], "reliability": 0.8},
        {"id": 8, "text": LINES[1]["text"], "tickers": [], "reliability": 0.112},
    ]
    assert "0.80 통과  삼성전자(호재)" in as_text.getvalue()


def test_the_command_prints_utf8_whatever_the_locale(tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"id": 1, "text": "삼성전자 🚀"}', encoding="utf-8")
    (tmp_path / "listing.csv").write_text("ticker,name\n005930,삼성전자\n", encoding="utf-8")
    room = Installation(tmp_path, PYTHONIOENCODING="cp949")
    printed = room.run("scout", "posts.jsonl", "--listing", "listing.csv", "--json").stdout
    assert [(post["text"], post["tickers"]) for post in json.loads(printed)] == [("삼성전자 🚀", ["005930"])]
