"""Renders the text files in agents/prompts, written in Django's template language."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from django.template import Context, Engine, Library

from installation import wording
from market.money import beside

FOLDER = Path(__file__).parent.parent / "prompts"

register = Library()
register.filter("won", wording.won)
register.filter("beside", beside)


@register.filter
def untrusted(text: object) -> str:
    """Fences outside text. With its angle brackets gone it cannot close the fence."""
    return f"<untrusted>{str(text).replace('<', '‹').replace('>', '›')}</untrusted>"


@cache
def _engine() -> Engine:
    return Engine(dirs=[str(FOLDER)], autoescape=False, builtins=[__name__])


def render(template: str, **context: Any) -> str:
    text = _engine().get_template(template).render(Context(context, autoescape=False, use_l10n=False))
    return re.sub(r"\n{3,}", "\n\n", text).strip()
