"""What the trainers of cues share. Importing it needs the `train` extra."""

from .backbone import FEATURES, Backbone
from .session import Session

__all__ = ["FEATURES", "Backbone", "Session"]
