"""One run of gradient descent, which carries on from its checkpoint."""

import hashlib
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import AdamW

from ..contracts.errors import ConfigError
from ..contracts.training import Track
from ..io.outputs import replacing

_CHECKPOINT_STEPS = 200
DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _cosine(step: int, steps: int) -> float:
    warm_up = min(1, (step + 1) / min(100, steps / 10))
    return warm_up * (1 + math.cos(math.pi * step / steps)) / 2


def _trapezoid(step: int, steps: int) -> float:
    warm_up = min(1, (step + 1) / min(200, steps / 10))
    return warm_up * min(1, (1 - step / steps) / 0.8)


@dataclass(frozen=True)
class Optimiser:
    """Settings of AdamW."""

    weight_decay: float = 0.02
    betas: tuple[float, float] = (0.9, 0.999)
    schedule: Callable[[int, int], float] = _cosine
    """The share of the learning rate at a step, given the number of steps."""
    longest_gradient: float | None = None


SHORT_RUN = Optimiser(betas=(0.9, 0.98), schedule=_trapezoid, longest_gradient=2)
"""For a few thousand steps at a high learning rate, from weights that were trained before."""

_NEW_LAYERS_SPEED = 3


class Session:
    """One run of AdamW on a PyTorch module, saved to a checkpoint as it goes."""

    def __init__(
        self,
        modules: nn.Module,
        checkpoint: Path,
        *inputs: bytes | memoryview,
        optimiser: Optimiser | None = None,
        new_layers: nn.Module | None = None,
    ) -> None:
        """`inputs` are all that shapes the run: a checkpoint of another run is refused.

        `new_layers` is a part of `modules` that starts from random weights, and so learns faster.
        """
        torch.set_flush_denormal(True)
        self.device = DEVICE
        self._modules = self.placed(modules)
        self._settings = optimiser or Optimiser()
        self._optimiser = _adam(modules, new_layers, self._settings)
        self._run = "".join(hashlib.sha256(each).hexdigest()[:16] for each in inputs)
        self._checkpoint, self._done = checkpoint, 0
        self._kept: dict[str, Tensor] = {}
        if checkpoint.exists():
            self._resume()

    def placed(self, module: nn.Module) -> nn.Module:
        return module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]

    def kept(self, name: str, make: Callable[[], Tensor]) -> Tensor:
        """Something slow to make, which the checkpoint holds from then on."""
        if name not in self._kept:
            self._kept[name] = make()
        return self._kept[name].to(self.device)

    def descend(
        self,
        loss_of_a_batch: Callable[[np.random.Generator], Tensor],
        steps: int,
        learning_rate: float,
        track: Track,
    ) -> None:
        """Each step has its own seed, so a resumed run sees the batches of an unbroken one."""
        self._modules.train()
        for step in track(range(self._done, steps), "Training"):
            torch.manual_seed(step)
            loss = loss_of_a_batch(np.random.default_rng([0, step]))
            for group in self._optimiser.param_groups:
                group["lr"] = learning_rate * group["speed"] * self._settings.schedule(step, steps)
            self._optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            if longest := self._settings.longest_gradient:
                nn.utils.clip_grad_norm_(self._modules.parameters(), longest)
            self._optimiser.step()
            if (step + 1) % min(_CHECKPOINT_STEPS, -(-steps // 4)) == 0:
                self._save(step + 1)
        self._modules.eval()

    def _save(self, step: int) -> None:
        tensors = {f"kept/{name}": value for name, value in self._kept.items()}
        tensors |= {f"model/{name}": value for name, value in self._modules.state_dict().items()}
        for index, state in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
        packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
        with replacing(self._checkpoint) as partial:
            safetensors.torch.save_file(packed, partial, {"run": self._run, "step": str(step)})

    def _resume(self) -> None:
        try:
            with safetensors.safe_open(self._checkpoint, "pt") as saved:
                notes = saved.metadata() or {}
        except safetensors.SafetensorError:
            notes = {}
        if notes.get("run") != self._run:
            raise ConfigError(
                f"{self._checkpoint} is not a checkpoint of these data and settings: move it away"
            )
        tensors = safetensors.torch.load_file(self._checkpoint)

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self._modules.load_state_dict(under("model/"))
        parameters = [each for group in self._optimiser.param_groups for each in group["params"]]
        for index, parameter in enumerate(parameters):
            for field, tensor in under(f"optimiser/{index}/").items():
                # The fused optimiser needs its moments in the parameter's own memory layout.
                like = torch.empty_like(parameter) if tensor.ndim else tensor.to(self.device)
                self._optimiser.state[parameter][field] = like.copy_(tensor)
        self._kept, self._done = under("kept/"), int(notes["step"])


def _adam(modules: nn.Module, new_layers: nn.Module | None, settings: Optimiser) -> AdamW:
    new = set(new_layers.parameters() if new_layers is not None else ())
    learning = [each for each in modules.parameters() if each.requires_grad]
    groups = [
        {
            "params": [p for p in learning if (p in new, p.ndim > 1) == (is_new, is_matrix)],
            "weight_decay": settings.weight_decay if is_matrix else 0,
            "speed": _NEW_LAYERS_SPEED if is_new else 1,
        }
        for is_new in (False, True)
        for is_matrix in (True, False)
    ]
    return AdamW(groups, betas=settings.betas, fused=True)


def mixed_precision(is_wanted: bool) -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it, which saves a third of the time."""
    if DEVICE.type == "cpu":
        is_native = bool(torch.cpu._is_avx512_bf16_supported())
    else:
        is_native = DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(False)
    return torch.autocast(DEVICE.type, torch.bfloat16) if is_wanted and is_native else nullcontext()
