from agents.llm import health
from agents.llm.routing import AGENTS, Routing
from installation.checks import Check

SETTINGS = "설정의 모델 화면에서"


def checks() -> list[Check]:
    in_use = [_provider_check(each) for each in health.report() if each.switched_on]
    if not in_use:
        return [
            Check(
                "모델",
                "skipped",
                "켜 둔 모델이 없어 규칙 기반으로 판단합니다.",
                f"{SETTINGS} 켤 수 있습니다.",
            )
        ]
    routing = Routing.load()
    if unserved := [label for agent, label in AGENTS.items() if not routing.chain(agent)]:
        detail = f"규칙 기반으로 판단하는 에이전트: {', '.join(unserved)}"
        in_use.append(Check("모델 순서", "warning", detail, f"{SETTINGS} 켜 둔 제공자를 순서에 넣어 주세요."))
    return in_use


def _provider_check(standing: health.Health) -> Check:
    name, call, test = standing.provider.label, standing.last_call, f"{SETTINGS} 연결 테스트를 눌러 주세요."
    if standing.missing:
        return Check(name, "failed", standing.missing, f"{SETTINGS} 설정을 마치거나 꺼 주세요.")
    if call is None:
        return Check(name, "warning", "아직 호출해 본 적이 없습니다.", test)
    if standing.failing:
        return Check(name, "warning", f"마지막 호출 결과: {call.get_outcome_display()}", test)
    return Check(name, "ok", f"마지막 호출에 {call.model} 모델이 답했습니다.")
