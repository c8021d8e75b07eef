"""Reads a YAML file strictly, and within limits."""

from pathlib import Path
from typing import Any

import yaml

from ..contracts.errors import ConfigError, explain

_MAX_BYTES = 1 << 20


class _StrictLoader(yaml.SafeLoader):
    """A YAML loader that refuses repeated keys, which would drop a cue in silence."""

    def construct_document(self, node: yaml.Node) -> Any:
        # A few lines of aliases can stand for billions of values.
        waiting, count = [node], 0
        while waiting:
            if (count := count + 1) + len(waiting) > _MAX_BYTES:
                raise yaml.MarkedYAMLError(problem="its aliases make over a million values")
            if isinstance(each := waiting.pop(), yaml.MappingNode):
                waiting += [part for pair in each.value for part in pair]
            elif isinstance(each, yaml.SequenceNode):
                waiting += each.value
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> object:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ConfigError(f"{path}: a config may be 1 MB at most")
        values = yaml.load(path.read_bytes(), _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ConfigError(f"{path}: {line}{error.problem}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path}: not text in UTF-8") from None
    except (OSError, RecursionError) as error:
        raise ConfigError(f"{path}: {explain(error)}") from None
    return {} if values is None else values
