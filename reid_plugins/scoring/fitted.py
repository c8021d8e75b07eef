"""Turns what a cue has learned in `fit` into plain data, and back, without pickle.

Only the attributes that differ from the unfitted cue's are kept. Restoring calls nothing that the
data names: it copies the cue and sets attributes, also on blank instances of classes from the
cue's own package or from scikit-learn.
"""

import base64
import copy
import io
import math
import pkgutil
from contextlib import suppress
from datetime import timedelta
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import BaseModel

from ..contracts.arrays import Integers
from ..contracts.cue import Cue
from ..contracts.template import Templates

_MISSING = object()
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "dict": dict}
# A fit is searched for the numbers around the middle of the first few templates.
_SAMPLED_TEMPLATES, _REACH = 8, 8


def fitted_state(cue: Cue, templates: Templates, people: Integers) -> dict[str, Any] | None:
    """Fit a cue, and give what it has learned as JSON; None if that is nothing.

    Raises `TypeError` if that is not plain data, or holds templates that `forget` would miss.
    """
    numbers = (each.data.ravel() for each in list(templates)[:_SAMPLED_TEMPLATES])
    runs = (own[max(0, len(own) // 2 - _REACH) :][: 2 * _REACH] for own in numbers)
    personal = [run.tobytes() for run in runs if len(set(run.tolist())) > 2]

    def plain(value: Any, before: Any = _MISSING) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if isinstance(value, np.ndarray | np.generic | float) and np.asarray(value).dtype != object:
            if np.asarray(value).dtype.kind == "f":
                held = np.asarray(value, np.float32).tobytes()
                if any(run in held for run in personal):
                    raise TypeError("it holds the templates themselves")
            np.save(file := io.BytesIO(), value, allow_pickle=False)
            return {"array": base64.b64encode(file.getvalue()).decode()}
        if kind in _COLLECTIONS.values():
            return {kind.__name__: list(map(plain, value.items() if kind is dict else value))}
        if kind is WeakKeyDictionary:
            return {"cache": None}
        name = _name_of(kind)
        if kind is not type(before) and not _is_trusted(name, cue):
            raise TypeError(f"it holds a {kind.__name__}")
        if isinstance(value, BaseModel):
            return {"class": name, "model": value.model_dump(mode="json")}
        old = vars(before) if kind is type(before) else {}
        changed = {k: v for k, v in vars(value).items() if not _is_same(v, old.get(k, _MISSING))}
        return {
            "class": name,
            "attributes": {k: plain(v, old.get(k, _MISSING)) for k, v in changed.items()},
        }

    state: dict[str, Any] = plain(cue.fit(templates, people), cue)
    return state if state["attributes"] else None


def restored(cue: Cue, state: dict[str, Any]) -> Cue:
    """A copy of the unfitted cue that has learned what `fitted_state` gave."""

    def built(data: Any, before: Any = _MISSING) -> Any:
        if not isinstance(data, dict):
            return data
        if "array" in data:
            return np.load(io.BytesIO(base64.b64decode(data["array"])), allow_pickle=False)[()]
        if "class" not in data:
            [(name, items)] = data.items()
            return WeakKeyDictionary() if name == "cache" else _COLLECTIONS[name](map(built, items))
        kind = type(before)
        if not (is_same := data["class"] == _name_of(kind)):
            if not _is_trusted(data["class"], cue):
                raise TypeError(f"its stored fit holds a {data['class']}")
            kind = pkgutil.resolve_name(data["class"])
        if "model" in data:
            return kind.model_validate(data["model"])
        value = copy.copy(before) if is_same else object.__new__(kind)
        for name, each in data["attributes"].items():
            vars(value)[name] = built(each, vars(value).get(name, _MISSING))
        return value

    fitted: Cue = built(state, cue)
    return fitted


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _is_trusted(name: str, cue: Cue) -> bool:
    """Whether it names a class that one of the packages which a fit may use has defined."""
    packages = {type(cue).__module__.partition(".")[0], "reid_plugins", "sklearn"}
    with suppress(ImportError, AttributeError, ValueError):
        if name.partition(":")[0].partition(".")[0] in packages and ".__main__" not in name:
            kind = pkgutil.resolve_name(name)
            return isinstance(kind, type) and _name_of(kind) == name
    return False


def _is_same(first: Any, second: Any) -> bool:
    """Only what is immutable counts by its value: an empty cache must not become a shared one."""
    is_value = isinstance(first, BaseModel | PurePath | timedelta)
    return first is second or (is_value and first == second)
