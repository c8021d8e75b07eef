"""Conformance checks for cues.

In a test: `@pytest.mark.parametrize("check", CHECKS)`, then `check_cue("my-cue", check)`.
"""

from .. import sample_observations
from .checks import CHECKS, check_cue

__all__ = ["CHECKS", "check_cue", "sample_observations"]
