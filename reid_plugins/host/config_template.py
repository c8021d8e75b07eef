"""The commented config that `reid init` writes, from the cues that are installed."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from .config import Config
from .cues import ActiveCue, activate
from .plugins import Host


def commented_config(host: Host, config: Config) -> str:
    cues = activate(host, Config(preset=config.preset))
    template = Path(__file__).with_suffix(".yaml").read_text("utf-8")
    return template.format(
        presets=", ".join(sorted({name for spec in host.cues.values() for name in spec.presets})),
        preset=f"preset: {config.preset}" if config.preset else "# preset: classic",
        cues="\n".join(line for cue in cues for line in _cue_lines(host, cue)),
        rules=", ".join(host.rules),
    )


def _cue_lines(host: Host, active: ActiveCue) -> Iterator[str]:
    yield f"  {active.name}:  # {host.cues[active.kind].description}".rstrip("# ")
    options: BaseModel = active.cue.options
    for name, value in options.model_dump(mode="json").items():
        about = type(options).model_fields[name].description
        yield f"    # {name}: {json.dumps(value)}" + (
            f"  # {about.splitlines()[0]}" if about else ""
        )
