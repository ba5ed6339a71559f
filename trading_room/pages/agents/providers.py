"""The model settings: switches, keys, the test button, and each agent's chain."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents.llm import health
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import AGENTS, Routing
from installation import tasks
from installation.models import Job
from trading_room.pages.agents.forms import ChainForm, ProviderForm


def overview(request: HttpRequest, refused: ProviderForm | ChainForm | None = None) -> HttpResponse:
    routing = Routing.load()
    bound = {refused.prefix: refused} if refused else {}
    waiting = Job.objects.filter(kind=tasks.TEST_MODEL.kind).exclude(state=Job.State.FAILED)
    context = {
        "testing": {job.payload["provider"] for job in waiting},
        "providers": [
            (each, bound.get(each.provider.name) or ProviderForm(each.provider, routing))
            for each in health.report()
        ],
        "chains": [
            (
                label,
                [PROVIDERS[link.provider].label for link in routing.chain(agent)],
                bound.get(agent) or ChainForm(agent, routing),
            )
            for agent, label in AGENTS.items()
        ],
    }
    return render(request, "agents/providers.html", context, status=422 if refused else 200)


@require_POST
def save_provider(request: HttpRequest, name: str) -> HttpResponse:
    """Every button saves what was typed first, so that pasting a key and pressing 켜기 is enough."""
    if name not in PROVIDERS:
        raise Http404
    provider, routing, action = PROVIDERS[name], Routing.load(), request.POST.get("action")
    form = ProviderForm(provider, routing, request.POST)
    if not form.is_valid():
        return overview(request, form)
    form.save()
    if action in ("on", "test") and (missing := provider.missing()):
        messages.error(request, f"{provider.label}: {missing}")
        form.add_error(None, missing)
        return overview(request, form)
    if action == "test":
        tasks.TEST_MODEL.enqueue(provider=name)
        return redirect(reverse("model_settings", fragment=name))
    if action == "on":
        routing.switched_on.add(name)
        messages.success(request, f"{provider.label} 사용을 시작합니다.")
    elif action == "off":
        routing.switched_on.discard(name)
        messages.success(request, f"{provider.label} 사용을 멈췄습니다.")
    else:
        messages.success(request, "저장했습니다.")
    routing.save()
    return redirect("model_settings")


@require_POST
def save_chain(request: HttpRequest, agent: str) -> HttpResponse:
    if agent not in AGENTS:
        raise Http404
    form = ChainForm(agent, Routing.load(), request.POST)
    if not form.is_valid():
        return overview(request, form)
    form.save()
    messages.success(request, f"{AGENTS[agent]}의 순서를 저장했습니다.")
    return redirect("model_settings")
