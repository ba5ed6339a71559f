"""The web check and the reading of a story: by a model that can search, or by rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from agents.llm import gateway
from agents.llm.allowance import Priority
from agents.scout.companies.matcher import Matcher, fold
from agents.scout.models import RULES, Message, Signal
from agents.scout.scoring.judge import Grade
from agents.scout.scoring.reposts import figures
from agents.scout.scoring.stance import STANCE_LABELS, Stance
from agents.scout.sources.links import FetchError
from installation import wording

ReadArticle = Callable[[str], str]

EXCERPT = 4000
LEAST_FIGURES = 2


class CompanyVerdict(gateway.Answer):
    ticker: str = Field(description="One of the codes given.")
    web_verified: Literal[-1, 0, 1] = Field(
        description="1 if an independent source you found confirms the post's main claim about this company, "
        "-1 if one contradicts it, 0 if you found neither."
    )
    web_evidence: str = Field(description="Which source says what, with its address.", max_length=800)
    stance: Stance = Field(description="What the story means for this company's shareholders.")
    highest_grade: Grade = Field(
        description="The highest grade the story deserves. Lower it for old news, advertising or a passing mention."
    )
    evidence_kr: str = Field(
        description="One or two sentences: what happened and why it matters.", max_length=500
    )


class StoryVerdict(gateway.Answer):
    companies: list[CompanyVerdict] = Field(description="Exactly one entry for each company given.")


@dataclass(frozen=True)
class Finding:
    """The fields of a signal that checking a story fills in."""

    web_verified: int
    web_evidence: str
    stance: Stance
    evidence_kr: str
    ceiling: Grade = "BUY_CANDIDATE"
    llm_provider: str = RULES
    llm_model: str = ""
    call: int | None = None


def by_model(
    message: Message, names: Mapping[str, str], read_article: ReadArticle, priority: Priority
) -> dict[str, Finding]:
    """One call for the whole story. Raises NoDecision."""
    article, problem = _article(message, read_article)
    prompt = gateway.render(
        "scout.txt",
        companies=names.items(),
        posted=f"{message.posted_at:%Y}년 {wording.moment(message.posted_at)}",
        post=message.text[:EXCERPT],
        article=article[:EXCERPT],
        problem=problem,
    )

    def check(answer: StoryVerdict) -> str | None:
        answered = sorted(company.ticker for company in answer.companies)
        return (
            None if answered == sorted(names) else f"Answer once for each of {', '.join(names)} and no other."
        )

    purpose = f"{', '.join(names.values())} 소식 확인"
    reply = gateway.ask(
        "scout", prompt, StoryVerdict, purpose=purpose, web=True, check=check, priority=priority
    )
    return {
        company.ticker: Finding(
            web_verified=company.web_verified if reply.searches else 0,
            web_evidence=company.web_evidence
            if reply.searches
            else "모델이 웹 검색을 하지 못해 0으로 칩니다.",
            stance=company.stance,
            evidence_kr=company.evidence_kr,
            ceiling=company.highest_grade,
            llm_provider=reply.provider,
            llm_model=reply.model,
            call=reply.call_id,
        )
        for company in reply.answer.companies
    }


def by_rule(message: Message, names: Mapping[str, str], read_article: ReadArticle) -> dict[str, Finding]:
    """Confirmed if the linked article names the company and repeats most of the post's figures. Never refuted."""
    article, problem = _article(message, read_article)
    claimed = figures(fold(message.text))
    repeated = claimed & figures(fold(article))
    agrees = len(repeated) >= LEAST_FIGURES and len(repeated) * 2 > len(claimed)
    named = Matcher(names).tickers(article)
    findings = {}
    for ticker in names:
        compared = f"글의 수치 {len(claimed)}개 중 {len(repeated)}개가 링크된 기사에도 있습니다. 다른 출처와는 대조하지 않았습니다."
        note = problem or (compared if ticker in named else "링크된 기사에 이 회사가 나오지 않습니다.")
        findings[ticker] = _unaided(message, ticker, int(agrees and ticker in named), note)
    return findings


def unchecked(message: Message, why: str) -> dict[str, Finding]:
    return {ticker: _unaided(message, ticker, 0, why) for ticker in message.subjects}


def as_before(message: Message) -> dict[str, Finding] | None:
    """What was found for the story that this message repeats, if that has been judged."""
    rows = Signal.objects.filter(message=message.repost_of_id, ticker__in=list(message.subjects))
    return {
        row.pop("ticker"): Finding(**row) for row in rows.values("ticker", *Finding.__annotations__)
    } or None


def _unaided(message: Message, ticker: str, web: int, web_evidence: str) -> Finding:
    stance = message.subjects[ticker]
    headline = message.text.strip().partition("\n")[0][:120]
    return Finding(web, web_evidence, stance, f"{STANCE_LABELS[stance]} 소식: “{headline}”")


def _article(message: Message, read_article: ReadArticle) -> tuple[str, str]:
    """The first linked article's text, or why there is none."""
    if not (sources := message.post.sources):
        return "", "글에 출처 링크가 없습니다."
    try:
        return read_article(sources[0]), ""
    except FetchError as error:
        return "", f"링크를 읽지 못했습니다: {error}."
