"""The options of the `clothing` cue."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from reid_plugins import Choice, Options


class ClothingOptions(Options):
    network: Literal["standard", "fast"] = Field(
        "standard", description="which shipped network: standard, or fast at half the time"
    )
    precision: Literal["float", "int8"] = Field(
        "float", description="int8 runs the shipped network faster on a CPU, with the same gallery"
    )
    model: Path | None = Field(
        None, description="an ONNX embedder to use instead of the shipped one"
    )
    size: tuple[PositiveInt, PositiveInt] | None = Field(
        None, description="its input height and width, if the file leaves them open"
    )
    colour_order: Literal["rgb", "bgr"] = Field("rgb", description="of its input")
    mean: tuple[float, float, float] = Field(
        (0.485, 0.456, 0.406), description="subtracted from pixels of 0 to 1, in that order"
    )
    deviation: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = Field(
        (0.229, 0.224, 0.225), description="then divided by"
    )
    providers: list[str] | None = Field(
        None,
        min_length=1,
        description="where ONNX Runtime runs it, if not on the config's providers",
    )

    features: list[Choice] = Field(
        [], description="to compose a descriptor in place of the network"
    )
    masks: bool = Field(False, description="whether it asks the annotators for the person's mask")
    normalise: Choice | None = Field(None, description="its colour normalisation")
    body: Choice = Field("whole", description="its body model")
    matcher: Choice = Field("concatenation", description="how two of them are compared")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.features and self.model:
            raise ValueError("a composed descriptor uses no model: drop one of the two")
        if not self.features and {"masks", "normalise", "body", "matcher"} & set(
            self.model_dump(exclude_defaults=True)
        ):
            raise ValueError(
                "masks, normalise, body and matcher go with `features`; a network takes `metric`"
            )
        return self
