"""What every recipe is told, and how it runs and ends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor, nn

from reid_plugins import Track
from reid_plugins.training import SHORT_RUN, Session


@dataclass(frozen=True)
class Job:
    name: str
    packs: Path
    intel: Path
    """The folder of Intel's .xml and .bin files."""
    out: Path
    steps: int
    batch: int
    track: Track

    @property
    def checkpoint(self) -> Path:
        return self.out / f"{self.name}.checkpoint"

    def descend(
        self,
        network: nn.Module,
        loss: Callable[[], Tensor],
        data: bytes,
        learning_rate: float,
        weight_decay: float,
        new_layers: nn.Module | None = None,
    ) -> None:
        """`data` is a fingerprint, which keeps a checkpoint from being resumed on other data."""
        session = Session(
            network,
            self.checkpoint,
            data,
            f"{self.steps} {self.batch}".encode(),
            optimiser=replace(SHORT_RUN, weight_decay=weight_decay),
            new_layers=new_layers,
        )
        session.descend(lambda _: loss(), self.steps, learning_rate, self.track)
