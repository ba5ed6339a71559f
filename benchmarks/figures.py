"""What every benchmark shares: a scratch installation, and one way to print a figure."""

import os
import statistics
from collections.abc import Sequence

import django


def scratch_installation() -> None:
    """An empty, migrated data folder, cut off from every real source, key and model."""
    from tests.isolation import isolate

    isolate()
    os.environ["DJANGO_SETTINGS_MODULE"] = "trading_room.settings"
    os.environ.pop("DATABASE_URL", None)
    django.setup()
    from trading_room.upkeep.database import migrate

    migrate()


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def show(what: str, figure: str, met: bool | None = None) -> bool:
    """Print one line. Returns False only for a missed target."""
    print(f"{what:<52}{figure:<48}{'' if met is None else 'met' if met else 'MISSED'}", flush=True)
    return met is not False
