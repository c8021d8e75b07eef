"""The cues that measure the body, and `measure`, which gives those measures in metres."""

from typing import TYPE_CHECKING, Any

from reid_plugins import CommandSpec, CueSpec, hookimpl

if TYPE_CHECKING:
    from reid_plugins import Source

    from .report import Measures


def measure(source: "Source", **options: Any) -> "Measures":
    """The measures of the one person in any source. `options` are fields of `ReadOptions`."""
    from reid_plugins import Host, Reader, ReadOptions

    from .report import measures, observed

    return measures(observed(Reader(Host()), source, ReadOptions(**options)))


@hookimpl
def register_cues() -> list[CueSpec]:
    presets = {"classic": {"statistics": "generic"}}
    return [
        CueSpec(
            "anthropometry",
            "reid_anthropometry.cues:Anthropometry",
            "body measures from skeletons and depth",
            presets=presets,
        ),
        CueSpec(
            "skeleton-gait",
            "reid_anthropometry.cues:SkeletonGait",
            "cadence, stride and joint-angle cycles",
            presets=presets,
        ),
        CueSpec(
            "body-ratios",
            "reid_anthropometry.ratios:BodyRatios",
            "proportions, from 2D landmarks",
            default=False,
        ),
        CueSpec("height", "reid_anthropometry.height:Height", "stature, from a calibrated camera"),
    ]


@hookimpl
def register_commands() -> list[CommandSpec]:
    return [CommandSpec("measure", f"{__name__}.command:measure", "a body in centimetres")]
