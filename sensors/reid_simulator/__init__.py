"""Simulated RGB-D walkers with known truth, for tests and the demo. No accuracy rests on them."""

from reid_plugins import CommandSpec, DatasetSpec, SensorSpec, hookimpl


@hookimpl
def register_sensors() -> list[SensorSpec]:
    about = "simulated walkers, as in simulator:people=1,2&camera=2"
    return [SensorSpec("simulator", f"{__name__}.sensor:Simulator", about, schemes=("simulator",))]


@hookimpl
def register_datasets() -> list[DatasetSpec]:
    return [DatasetSpec("simulated", f"{__name__}.sensor:dataset", "six simulated walkers, twice")]


@hookimpl
def register_commands() -> list[CommandSpec]:
    return [
        CommandSpec("demo", f"{__name__}.commands:demo", "the whole job on simulated walkers"),
        CommandSpec("simulate", f"{__name__}.commands:simulate", "write a simulated recording"),
    ]
