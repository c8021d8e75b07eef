"""The `gait` cue."""

from reid_plugins import CueSpec, hookimpl


@hookimpl
def register_cues() -> list[CueSpec]:
    return [
        CueSpec(
            "gait",
            "reid_gait.cue:Gait",
            "the silhouette of a walk",
            presets={
                "classic": {"method": "pca-lda"},
                "gei-pca": {"method": "pca"},
                "gei-lda": {"method": "pca-lda"},
            },
            trainer="reid_gait.training:train",
        )
    ]
