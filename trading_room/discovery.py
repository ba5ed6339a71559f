"""Features register by existing: a module dropped into `pages/` or `work/` is found here."""

import pkgutil
from importlib import import_module
from types import ModuleType


def modules_in(package: str) -> list[ModuleType]:
    found = pkgutil.iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in found]
