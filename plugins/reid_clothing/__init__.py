"""The `clothing` cue."""

from reid_plugins import CueSpec, hookimpl

from .presets import PRESETS


@hookimpl
def register_cues() -> list[CueSpec]:
    return [
        CueSpec(
            "clothing",
            "reid_clothing.cue:Clothing",
            "what the person wears",
            presets=PRESETS,
            trainer="reid_clothing.training:train",
        )
    ]
