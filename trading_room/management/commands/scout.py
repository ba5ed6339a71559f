import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from agents.scout.companies.matcher import Matcher
from agents.scout.scoring.reliability import Gate
from agents.scout.scoring.screening import Screened, screen
from agents.scout.scoring.stance import STANCE_LABELS
from agents.scout.sources.saved import read_posts
from installation.problems import Problem
from market.files.listing import read_listing


class Command(BaseCommand):
    help = "저장한 채널 페이지나 JSON 줄 파일의 글에서 종목을 찾고 신뢰도를 매깁니다. 모델과 네트워크는 쓰지 않습니다."
    needs_database = False
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="t.me/s 페이지, 또는 ch·id·ts·text가 든 JSON 줄 파일")
        parser.add_argument("--listing", type=Path, required=True, help="종목코드와 종목명이 든 CSV나 xlsx")
        parser.add_argument("--json", action="store_true", dest="as_json", help="JSON만 출력")

    def handle(self, *args: Any, file: Path, listing: Path, as_json: bool, **options: Any) -> None:
        posts = read_posts(file)
        try:
            names = {company.code: company.name for company in read_listing(listing)}
        except Problem as problem:
            raise Problem(f"--listing: {problem}") from None
        matcher, gate = Matcher(names), Gate()
        screened = [screen(post, matcher, gate) for post in posts]
        if as_json:
            self.stdout.write(json.dumps([_record(each) for each in screened], ensure_ascii=False))
            return
        named = [each for each in screened if each.tickers]
        for each in named:
            self.stdout.write(_line(each, names))
        passed = sum(each.reliability.passed for each in named)
        self.stdout.write(f"글 {len(posts):,}건 → 종목 언급 {len(named):,}건 → 신뢰도 통과 {passed:,}건")
        if unread := [str(post.number) for post in posts if not post.text]:
            self.stdout.write(f"읽을 수 있는 글자가 없는 글 {len(unread):,}건: {', '.join(unread[:20])}")


def _record(each: Screened) -> dict[str, Any]:
    return {
        "id": each.post.number,
        "text": each.post.text,
        "tickers": each.tickers,
        "reliability": each.reliability.score,
    }


def _line(each: Screened, names: dict[str, str]) -> str:
    companies = ", ".join(
        f"{names[ticker]}({STANCE_LABELS[each.subjects[ticker]]})"
        if ticker in each.subjects
        else names[ticker]
        for ticker in each.tickers
    )
    verdict = "통과" if each.reliability.passed else "미달"
    return f"{each.post.number:>7}  신뢰도 {each.reliability.score:.2f} {verdict}  {companies}"
