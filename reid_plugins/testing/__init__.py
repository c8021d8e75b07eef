"""Conformance checks for cues.

In a test: `@pytest.mark.parametrize("check", CHECKS)`, then `check_cue("my-cue", check)`.
"""

from .checks import CHECKS, check_cue
from .samples import sample_observations

__all__ = ["CHECKS", "check_cue", "sample_observations"]
