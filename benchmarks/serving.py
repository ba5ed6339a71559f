"""A real `up` process against local stand-ins: what it uses when idle, and how fast an approval shows as filled."""

import os
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.figures import p95, scratch_installation, show

DAY = date(2026, 12, 22)
PLANS, APPROVALS, IDLE_SECONDS, QUESTIONS = 40, 40, 60, 8
TARGET_MS = 100
# From the Enter key to the frame after the new fill report is in the page.
TIME_TO_FILL = """([number, word]) => new Promise((done) => {
  const box = document.querySelector("#composer textarea"), log = document.querySelector("#room"), wanted = `${number}번 안건`;
  const watcher = new MutationObserver(() => {
    if (![...log.querySelectorAll(".receipt")].some((fill) => fill.querySelector("a")?.textContent === wanted)) return;
    watcher.disconnect();
    requestAnimationFrame(() => done(performance.now() - started));
  });
  watcher.observe(log, { childList: true, subtree: true, characterData: true });
  box.value = `${number}번 ${word}`;
  const started = performance.now();
  box.form.requestSubmit();
})"""


def usage(pid: int) -> tuple[float, float]:
    """Seconds of CPU so far, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def idle(pid: int) -> bool:
    before, _ = usage(pid)
    time.sleep(IDLE_SECONDS)
    after, megabytes = usage(pid)
    percent = (after - before) * 100 / IDLE_SECONDS
    figure = f"{megabytes:.0f} MB, {percent:.1f}% of a core"
    return show("Idle `up` (300 MB, 2%)", figure, megabytes <= 300 and percent <= 2)


def approvals(owner: Any, model: Any, code: str) -> bool:
    from playwright.sync_api import sync_playwright

    from approvals.execution.opening import add_account
    from installation.models import Job
    from tests.services import wait_for
    from trading_room.running.background import THREADS

    def time_to_fill(*words: str, **choices: object) -> float:
        """Raise a card and say each word about it. The last is the one that is timed."""
        raised = owner.submit("/cards/new/", company=code, side="BUY", amount=1, by="shares", **choices)
        number = int(raised.url.rstrip("/").rpartition("/")[2])
        for word in words[:-1]:
            owner.submit("/chat/send/", text=f"{number}번 {word}", key=f"card-{number}")
        page.wait_for_timeout(700)
        taken = page.evaluate(TIME_TO_FILL, [number, words[-1]])
        page.wait_for_timeout(300)
        return taken

    model.load([("hang", None)])
    for number in range(QUESTIONS):
        owner.submit("/chat/send/", text=f"요즘 어때? {number}", key=f"question-{number}")
    thinking = Job.objects.filter(kind="converse", state=Job.State.RUNNING)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        context.add_cookies([{"name": c.name, "value": c.value, "url": owner.address} for c in owner.cookies])
        page = context.new_page()
        page.goto(owner.address)
        on_paper = [time_to_fill("승인") for _ in range(APPROVALS)]
        # Only paper fills at once, and it is never held beside other accounts. In those, the owner reports the fill.
        with ThreadPoolExecutor(1) as aside:  # Django refuses queries on Playwright's thread
            accounts = list(aside.map(partial(add_account, cash=10_000_000, ends_practice=True), "가나다"))
        by_hand = [time_to_fill("승인", "체결", account=each) for each in islice(cycle(accounts), APPROVALS)]
    wait_for(lambda: thinking.count() == THREADS["models"], "every model worker to be stuck still")
    return judge("Typed approval to fill, on paper", on_paper) & judge("Typed fill, three accounts", by_hand)


def judge(what: str, samples: list[float]) -> bool:
    figure = f"median {statistics.median(samples):.0f} ms, p95 {p95(samples):.0f} ms"
    return show(f"{what} ({TARGET_MS} ms)", figure, p95(samples) <= TARGET_MS)


def main() -> bool:
    scratch_installation()
    from django.conf import settings

    from agents.llm.preferences import ModelLimits
    from agents.llm.routing import Link, Routing
    from approvals.execution.opening import open_account
    from installation import clock, state
    from installation.models import Job
    from ledger.terms import Plan
    from tests.fakes.model_api import FakeApi
    from tests.fakes.naver import FakeNaver
    from tests.processes import Installation, Owner, ShiftedClock
    from tests.services import wait_for

    folder, model = settings.HOME.parent, FakeApi()
    shifted = ShiftedClock(folder, clock.at(DAY, 15, 50))
    with FakeNaver(now=shifted.now) as naver:
        codes = [naver.add(f"{number:05}0", f"회사{number}", 10_000).code for number in range(1, PLANS + 1)]
        clock.simulate(shifted.now())
        open_account(plans=[Plan(code, Decimal(2)) for code in codes])
        installation = Installation(folder, **naver.env, **shifted.variables)
        with installation.serving("up", "--port", 0) as server:
            owner = Owner(server)
            # Idle is measured after a scan and the close, when everything that they import is in memory.
            wait_for(
                lambda: state.get("last_scan") and not Job.objects.exclude(state="failed").exists(), "a scan"
            )
            shifted.move_to(clock.at(DAY, 20, 30))
            time.sleep(IDLE_SECONDS * 1.5)
            quiet = idle(server.pid)
            routing = Routing.load()
            routing.base_url = f"{model.url}/v1"
            routing.switched_on.add("openai_compatible")
            routing.chains["manager"] = [Link(provider="openai_compatible", model="stuck")]
            routing.save()
            ModelLimits(timeout_seconds=600).save()
            quick = approvals(owner, model, codes[0])
            model.close()
    return quiet and quick


if __name__ == "__main__":
    sys.exit(not main())
