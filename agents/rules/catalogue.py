"""Finding a rule by name: a built-in one, or the owner's file in the data folder's `rules/`."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from agents.rules.builtin import BUILT_IN
from agents.rules.isolated import RuleFile
from agents.rules.protocol import BrokenRule, Parameter, Rule
from installation.problems import Problem

FILE_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
RESERVED = {*BUILT_IN, "thesis", "custom"}


def folder() -> Path:
    return Path(settings.HOME) / "rules"


def own_names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.py"))


def find(name: str, within: Path | None = None) -> Rule:
    if name in BUILT_IN:
        return BUILT_IN[name]
    path = (within or folder()) / f"{name}.py"
    if not FILE_NAME.fullmatch(name) or not path.is_file():
        raise BrokenRule(
            f"'{name[:40]}' 규칙은 없습니다. {', '.join(BUILT_IN)} 또는 데이터 폴더 rules/ 안의 파일 이름을 적어 주세요."
        )
    try:
        source = path.read_bytes()
    except OSError as error:
        raise BrokenRule(f"규칙 파일 rules/{path.name}를 읽지 못했습니다({error.strerror}).") from None
    return _load(RuleFile(path, source))


def daily_rules() -> tuple[list[Rule], list[str]]:
    """Those that can be chosen, and what is wrong with each file that cannot."""
    rules, faults = [rule for rule in BUILT_IN.values() if rule.daily], []
    for path in sorted(folder().glob("*.py")):
        if path.stem in RESERVED or not FILE_NAME.fullmatch(path.stem):
            faults.append(
                f"규칙 파일 rules/{path.name}의 이름을 바꿔 주세요. 영문 소문자, 숫자, _로 30자까지이고 기본 규칙과 달라야 합니다."
            )
            continue
        try:
            rules.append(find(path.stem))
        except BrokenRule as fault:
            faults.append(str(fault))
    return rules, faults


@lru_cache(maxsize=32)
def _load(file: RuleFile) -> Rule:
    label, defaults, limits = file.heading()
    said = f"내 규칙 ‘{label}’".replace("{", "{{").replace("}", "}}")
    rule = Rule(
        file.path.stem,
        label,
        tuple(Parameter(name, name, default, *limits.get(name, ())) for name, default in defaults.items()),
        (f"{said}에서 매수 신호가 나왔습니다.", f"{said}에서 매도 신호가 나왔습니다."),
        ("곧 반대 신호가 나오면 틀린 신호입니다.",) * 2,
        file.signals,
        own=True,
        edition=hashlib.sha256(file.source).hexdigest(),
    )
    try:
        rule.values()
    except Problem as problem:
        raise file.broken(f"기본값이 LIMITS 밖입니다. {problem}") from None
    return rule
