"""The commands about the installation: `reid plugins …`, `init` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import reid_plugins as reid

from ..contracts.errors import ReidError, explain
from .run import Run


def list_plugins(run: Run) -> None:
    """List what the installed plugins offer: cues, sensors, detectors, commands and more."""
    data = {
        registry.plural: [
            {"name": name, "plugin": registry.plugin_of[name], "description": spec.description}
            | (
                {"default": spec.default, "presets": list(spec.presets)}
                if registry is run.host.cues
                else {}
            )
            for name, spec in registry.items()
        ]
        for registry in run.host.registries
    }
    rows = [
        [
            registry.kind,
            each["name"],
            each["plugin"],
            each["description"],
            ", ".join(each.get("presets", ())),
        ]
        for registry in run.host.registries
        for each in data[registry.plural]
    ]
    rows += [["broken", "-", plugin, why, ""] for plugin, why in run.host.failures.items()]
    run.result(
        data | {"failed": run.host.failures},
        table=[["kind", "name", "plugin", "", "presets"], *rows],
    )


def new(
    run: Run, name: Annotated[str, typer.Argument(help="Of the cue, and of its folder.")]
) -> None:
    """Write an installable package with a working cue and its tests into ./NAME."""
    from ..testing.scaffold import write_package

    folder = write_package(name, Path.cwd(), taken=run.host.cues)
    steps = f"  pip install -e ./{name}\n  reid plugins check {name}"
    run.result({"path": str(folder)}, f"Wrote {folder}. Next:\n{steps}")


def check(
    run: Run, cue: Annotated[str | None, typer.Argument(help="Default: every cue in use.")] = None
) -> None:
    """Run the conformance checks on simulated people."""
    from ..testing.checks import run_checks

    results = run_checks(cue, run.config, run.host)
    run.failures = sum(not result.passed for result in results) + (
        cue is None and bool(run.host.failures)
    )
    rows = [[r.cue, r.check, "ok" if r.passed else f"FAILED: {r.problem}"] for r in results]
    run.result([asdict(result) for result in results], table=[["cue", "check", "result"], *rows])


def init(run: Run, file: Annotated[Path, typer.Argument()] = Path("reid.yaml")) -> None:
    """Write a config with every setting explained."""
    from ..host.config_template import commented_config

    text = commented_config(run.host, run.config)
    with file.open("x", encoding="utf-8") as output:
        output.write(text)
    run.result(
        {"path": str(file)}, f"Wrote {file}. Use it with --config {file}, or set REID_CONFIG."
    )


def doctor(run: Run) -> None:
    """Say what is missing, and how to get it."""
    from ..host.cues import activate

    findings: dict[str, str | None] = {
        f"plugin {name}": why for name, why in run.host.failures.items()
    }
    for name in run.host.cues:
        try:
            activate(run.host, reid.Config.model_validate({"cues": {name: {}}}))
            findings[f"cue {name}"] = None
        except ReidError as error:
            findings[f"cue {name}"] = str(error)
    for name in run.host.sensors:
        try:
            needs = run.host.sensors.build(name).diagnose() or {"": None}
            findings |= {f"sensor {name}{need and ': '}{need}": fix for need, fix in needs.items()}
        except Exception as error:
            findings[f"sensor {name}"] = explain(error)
    rows = [[what, f"missing: {fix}" if fix else "ok"] for what, fix in findings.items()]
    data = [{"what": what, "ok": not fix, "fix": fix} for what, fix in findings.items()]
    run.result(data, table=[["what", "state"], *rows])


COMMANDS = {
    "init": init,
    "doctor": doctor,
    "plugins list": list_plugins,
    "plugins new": new,
    "plugins check": check,
}
