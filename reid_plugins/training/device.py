"""Where training runs, and in what precision."""

from contextlib import AbstractContextManager, nullcontext

import torch

DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(is_wanted: bool) -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it, which saves a third of the time."""
    if DEVICE.type == "cpu":
        is_native = bool(torch.cpu._is_avx512_bf16_supported())
    else:
        is_native = DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(False)
    return torch.autocast(DEVICE.type, torch.bfloat16) if is_wanted and is_native else nullcontext()
