"""Training of the clothing network. Needs the `train` extra."""

from .trainer import train

__all__ = ["train"]
