"""Imports the optional libraries, with errors that say how to install them."""

import importlib
from typing import Any

from ..contracts.errors import ConfigError, explain


def import_extra(module: str, extra: str, first: str = "") -> Any:
    """Import a module of an extra, or say how to get it; `first` is what pip cannot install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        steps = f"{first}, then " if first else ""
        raise ConfigError(
            f"{error.name} is not installed: install {steps}the extra `{extra}` "
            f"(pip install '.[{extra}]' in the reid-plugins folder)"
        ) from None
    except Exception as error:
        raise ConfigError(f"{module} is installed but does not load: {explain(error)}") from None


def diagnose_import(module: str, extra: str, first: str = "") -> str | None:
    """For `reid doctor`: None if the module loads, else how to get it."""
    try:
        import_extra(module, extra, first)
    except ConfigError as error:
        return str(error)
    return None
