import json
from argparse import ArgumentParser
from dataclasses import asdict
from importlib import import_module
from typing import Any

from django.core.management import BaseCommand, CommandError

from installation import secrets
from installation.checks import Check

MARKS = {
    "ok": ("정상", "green"),
    "warning": ("주의", "yellow"),
    "failed": ("실패", "bold red"),
    "skipped": ("안 씀", "dim"),
}


class Command(BaseCommand):
    help = "설정한 서비스를 읽기만 하며 점검하고, 안 되는 것은 고치는 법을 알려 줍니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="결과를 JSON으로 출력")

    def handle(self, *args: Any, as_json: bool, **options: Any) -> None:
        found: list[Check] = []
        for module in modules_with_checks():
            checks = run_checks(module)
            found += checks
            if not as_json:
                self.show(checks)
        if as_json:
            self.stdout.write(json.dumps([asdict(check) for check in found], ensure_ascii=False))
        if failed := sum(check.result == "failed" for check in found):
            raise CommandError(
                f"{failed}개 항목이 실패했습니다. 인터넷 없이 둘러보려면 `./run demo`를 실행하세요."
            )
        if not as_json:
            self.stdout.write("실패한 항목이 없습니다. 주문은 보내지 않았습니다.")

    def show(self, checks: list[Check]) -> None:
        from rich.console import Console
        from rich.text import Text

        console = Console(file=self.stdout._out, soft_wrap=True)
        for check, following in zip(checks, [*checks[1:], None], strict=False):
            word, style = MARKS[check.result]
            console.print(Text.assemble((f"[{word}] ", style), (check.name, "bold"), f": {check.detail}"))
            if check.fix and not (following and following.fix == check.fix):  # one cure for a run of faults
                console.print(Text(f"       → {check.fix}"))
        console.print()


def modules_with_checks() -> list[str]:
    """Each has a `checks()` function. They are imported one by one, so that a broken one is only a failed check."""
    return [
        "trading_room.checks",
        "market.sources.checks",
        "ledger.brokers.checks",
        "agents.llm.checks",
        "agents.scout.checks",
        "approvals.telegram.checks",
    ]


def run_checks(module: str) -> list[Check]:
    try:
        checks: list[Check] = getattr(import_module(module), "checks", list)()
    except Exception as error:  # one broken check must not hide the others
        checks = [
            Check(
                module, "failed", f"점검하다 오류가 났습니다: {error!r}", "이 줄을 오류 보고에 붙여 주세요."
            )
        ]
    return [Check(each.name, each.result, secrets.redact(each.detail), each.fix) for each in checks]
