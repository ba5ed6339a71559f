"""Finding a rule by name: a built-in one, or the owner's file in the data folder's `rules/`."""

import inspect
import re
import runpy
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings

from agents.rules.builtin import BUILT_IN
from agents.rules.protocol import BrokenRule, Parameter, Rule, broken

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
    return _load(path, path.read_bytes())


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
def _load(path: Path, source: bytes) -> Rule:
    """`source` is in the cache's key, so an edited file is loaded again."""
    try:
        found = runpy.run_path(str(path))
        if not callable(chart := found.get("signals")):
            raise ValueError("signals(bars, ...) 함수가 없습니다")
        _, *taken = inspect.signature(chart).parameters.values()
        if any(type(each.default) not in (int, float) for each in taken):
            raise ValueError("signals의 bars 뒤 인자에는 모두 숫자 기본값이 있어야 합니다")
        label = str(found.get("LABEL", path.stem))[:30]
        limits: dict[str, Any] = {
            name: [*map(float, ends[:2])] for name, ends in found.get("LIMITS", {}).items()
        }
        parameters = tuple(
            Parameter(each.name, each.name, each.default, *limits.get(each.name, ())) for each in taken
        )
        said = f"내 규칙 ‘{label}’".replace("{", "{{").replace("}", "}}")
        reasons = (f"{said}에서 매수 신호가 나왔습니다.", f"{said}에서 매도 신호가 나왔습니다.")
        rule = Rule(
            path.stem,
            label,
            parameters,
            reasons,
            ("곧 반대 신호가 나오면 틀린 신호입니다.",) * 2,
            chart,
            own=True,
        )
        rule.values()
    except (Exception, SystemExit) as error:
        raise broken(path.stem, error) from None
    return rule
