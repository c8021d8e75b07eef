"""ONNX operators in PyTorch. Each takes its node's attributes, and then its inputs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Attributes = dict[str, Any]

FIXED_OPERANDS = frozenset({"BatchNormalization", "Clip", "InstanceNormalization"})
"""Operators whose constant inputs are bounds and statistics, which must not learn."""


def _window(attributes: Attributes) -> tuple[Any, Any, Any]:
    pads = attributes.get("pads", (0, 0))
    return attributes["kernel_shape"], attributes.get("strides", 1), pads[:2]


def _gemm(attributes: Attributes, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return functional.linear(x, weight if attributes.get("transB") else weight.T, bias)


def _reshape(_: Attributes, x: Tensor, shape: Tensor) -> Tensor:
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


def _gather(attributes: Attributes, x: Tensor, indices: Tensor) -> Tensor:
    """For one index, or a list of them."""
    axis = attributes.get("axis", 0)
    chosen = x.index_select(axis, indices.to(x.device).flatten())
    return chosen if indices.ndim else chosen.squeeze(axis)


def _concat(attributes: Attributes, *parts: Tensor) -> Tensor:
    return torch.cat([part.to(parts[0].device) for part in parts], attributes["axis"])


def _clip(_: Attributes, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return functional.hardtanh(x, float(low), float(high))


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda _, x, y: x + y.to(x.dtype),
    "AveragePool": lambda a, x: functional.avg_pool2d(x, *_window(a)),
    "BatchNormalization": lambda a, x, scale, bias, mean, variance: functional.batch_norm(
        x, mean, variance, scale, bias, eps=a.get("epsilon", 1e-5)
    ),
    "Clip": _clip,
    "Concat": _concat,
    "Flatten": lambda _, x: x.flatten(1),
    "Gather": _gather,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "Identity": lambda _, x: x,
    "InstanceNormalization": lambda a, x, scale, bias: functional.group_norm(
        x, len(scale), scale, bias, a.get("epsilon", 1e-5)
    ),
    "LeakyRelu": lambda a, x: functional.leaky_relu(x, a.get("alpha", 0.01)),
    "MatMul": lambda _, x, y: x @ y,
    "MaxPool": lambda a, x: functional.max_pool2d(x, *_window(a)),
    "Mul": lambda _, x, y: x * y.to(x.dtype),
    "PRelu": lambda _, x, slope: functional.prelu(x, slope.flatten().to(x.dtype)),
    "Relu": lambda _, x: x.relu(),
    "Reshape": _reshape,
    "Shape": lambda _, x: torch.tensor(x.shape),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Sub": lambda _, x, y: x - y.to(x.dtype),
    "Unsqueeze": lambda a, x, axes=None: x.unsqueeze(int(a.get("axes", axes)[0])),
}
