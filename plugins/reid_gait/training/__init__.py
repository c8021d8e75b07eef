"""Training of the gait network. Needs the `train` extra."""

from .loop import train

__all__ = ["train"]
