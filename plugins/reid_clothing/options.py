"""The options of the `clothing` cue."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from reid_plugins import Options


class ClothingOptions(Options):
    method: Literal["network", "classic"] = Field(
        "network", description="network, or classic: no weights"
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
    providers: list[str] = Field(
        ["CPUExecutionProvider"], min_length=1, description="where ONNX Runtime runs it"
    )

    @model_validator(mode="after")
    def _classic_has_no_model(self) -> Self:
        if self.method == "classic" and self.model:
            raise ValueError("the classic method uses no model: drop one of the two")
        return self
