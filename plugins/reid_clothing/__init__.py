"""The `clothing` cue."""

from reid_plugins import CueSpec, hookimpl


@hookimpl
def register_cues() -> list[CueSpec]:
    return [
        CueSpec(
            "clothing",
            "reid_clothing.cue:Clothing",
            "what the person wears",
            presets={"classic": {"method": "classic"}},
            trainer="reid_clothing.training:train",
        )
    ]
