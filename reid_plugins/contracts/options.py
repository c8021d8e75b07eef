"""Settings."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Base of every group of settings: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
