from typing import Any

from django import template

from installation import clock, secrets
from market.sources import health
from market.sources.collect import warm_up

register = template.Library()


@register.inclusion_tag("status/notice.html")
def source_notice() -> dict[str, Any]:
    if clock.is_simulated():
        return {}
    damage = secrets.damage()
    failing = health.failing()
    down = [failing[source.key] for source in health.ESSENTIAL if source.key in failing]
    return {
        "down": down,
        "damage": damage if damage and damage.result == "failed" else None,
        "progress": warm_up.progress(),
    }
