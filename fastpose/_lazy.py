"""Public names that load on first use, so that a program pays only for what it calls."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A module `__getattr__` that takes each name from its home, relative to the package."""

    def get_attribute(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(homes[name], package)
        value = (
            module
            if hasattr(module, "__path__") and homes[name] == f".{name}"
            else getattr(module, name)
        )
        setattr(sys.modules[package], name, value)
        return value

    return get_attribute
