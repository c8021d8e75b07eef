"""Training of the clothing network. Needs the `train` extra."""

from .loop import train

__all__ = ["train"]
