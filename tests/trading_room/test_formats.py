from datetime import date, timedelta
from decimal import Decimal

import pytest
import time_machine
from django.template import Context, Template

from installation import clock

NOW = clock.at(date(2026, 3, 4), 10)


def shown(expression, value):
    with time_machine.travel(NOW, tick=False):
        return Template("{{ value|" + expression + " }}").render(Context({"value": value}))


@pytest.mark.parametrize(
    ("expression", "value", "expected"),
    [
        ("won", 1_234_000, "1,234,000원"),
        ("won", 0, "0원"),
        ("won", None, "–"),
        ("percent", float("nan"), "–"),
        ("percent:2", Decimal("12.345"), "12.34%"),
        ("signed_percent", 1.2, "+1.20%"),
        ("number", -0.2, "0"),
        ("frequency", 3 / 104, "0.03"),
        ("frequency", 2.44, "2.4"),
        ("age", NOW - timedelta(seconds=59), "방금"),
        ("age", NOW - timedelta(hours=2, minutes=5), "2시간 전"),
        ("time_left", NOW + timedelta(hours=51), "2일 3시간 남음"),
        ("time_left", NOW, "기한 지남"),
        ("day", date(2025, 12, 30), "2025년 12월 30일"),
        ("tone", -1, "down"),
        ("tone", 0, ""),
        ("tone", "BUY", "up"),
    ],
)
def test_filters(expression, value, expected):
    assert shown(expression, value) == expected


@pytest.mark.parametrize(
    "text",
    [
        '<div class="receipt">체결</div>',
        "<script>alert(1)</script>",
        "[누르세요](javascript:alert(1))",
        "[누르세요](/sign-out/)",
        "![그림](https://example.com/a.png)",
        "| a |\n|--:|\n| 1 |",
        "```receipt\n체결\n```",
    ],
)
def test_markdown_cannot_bring_markup_of_its_own(text):
    html = shown("markdown", text)
    for markup in ("<div", "<script", "<img", 'href="javascript', 'href="/', "style=", 'class="receipt"'):
        assert markup not in html


def test_markdown_keeps_emphasis_and_web_links():
    assert '<strong>중요</strong> <a href="https://example.com">기사</a>' in shown(
        "markdown", "**중요** [기사](https://example.com)"
    )


def test_only_web_addresses_become_links():
    assert shown("link", 'https://example.com/"x').startswith('<a href="https://example.com/&quot;x"')
    assert shown("link", "javascript:<b>") == "javascript:&lt;b&gt;"
