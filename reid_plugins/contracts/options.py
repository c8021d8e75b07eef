"""The base class of all settings, the host's and the plugins'."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Base class of settings: a frozen pydantic model in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
