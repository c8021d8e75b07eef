"""Finds people in pictures, and gives each one's mask and joints."""

from reid_plugins import AnnotatorSpec, DetectorSpec, hookimpl


@hookimpl
def register_detectors() -> list[DetectorSpec]:
    return [
        DetectorSpec(
            "people",
            "reid_body.detector:People",
            "our own network; people:960 fixes its working size",
            rank=0,
            uses_shipped_weights=True,
        )
    ]


@hookimpl
def register_annotators() -> list[AnnotatorSpec]:
    return [
        AnnotatorSpec(
            "body",
            "reid_body.annotator:MasksAndJoints",
            "the mask and 17 joints of the person in a crop",
            uses_shipped_weights=True,
        ),
        AnnotatorSpec(
            "lifted",
            "reid_body.lifting:LiftedSkeleton",
            "a 3D skeleton, from those joints and registered depth",
        ),
    ]
