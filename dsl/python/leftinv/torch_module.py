"""A model as a torch.nn.Module. It computes on the processor, and has first derivatives."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leftinv.arrays import Array, Rows, batch_shape, joint_shape, real_array, require_context
from leftinv.errors import Error
from leftinv.gradients import Function
from leftinv.handle import Handle
from leftinv.model import Model


def array_of(tensor: Tensor) -> Array:
    """A copy, which later changes of the tensor cannot reach."""
    return real_array(tensor.detach().to("cpu", torch.float64, copy=True).numpy(), "tensor")


class Differentiable(torch.autograd.Function):
    """Its tensors are the parameters as one vector, the points, and a context for each or None."""

    @staticmethod
    def forward(
        ctx: Any,  # noqa: ANN401
        function: Function,
        handle: Handle,
        parameters: Tensor,
        points: Tensor,
        context: Tensor | None,
    ) -> Tensor:
        rows = Rows((), array_of(points), None if context is None else array_of(context))
        ctx.call = (function, handle, rows)
        ctx.devices = (points.device, points.device if context is None else context.device)
        ctx.home = parameters.device
        dtype = torch.promote_types(parameters.dtype, points.dtype)
        return torch.from_numpy(function.values(handle, rows)).to(points.device, dtype)

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Tensor | None, ...]:  # noqa: ANN401
        if torch.is_grad_enabled():
            raise Error("expected a first derivative of the model, found create_graph=True")
        function, handle, rows = ctx.call
        wanted = ctx.needs_input_grad[2:]
        points, context, parameters = function.pull_back(
            handle, rows, array_of(cotangents[0]), wanted[0]
        )
        found = zip((parameters, points, context), (ctx.home, *ctx.devices), wanted, strict=True)
        return (
            None,
            None,
            *(
                torch.from_numpy(array).to(device) if is_wanted else None
                for array, device, is_wanted in found
            ),
        )


class TorchModule(torch.nn.Module):
    """Made by `Model.to_torch`. `blocks` has the parameters, named with "_" for "."."""

    fixed: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._first = self._latest = Model._of(model._handle)
        handle = self._first._handle
        numbers = torch.from_numpy(handle.numbers.astype(handle.dtype))
        self.blocks = torch.nn.ParameterDict()
        for name, place in sorted(handle.blocks.items(), key=lambda each: each[1].span.start):
            if place.span.start < handle.parameter_count:
                block = numbers[place.span].reshape(place.shape).clone()
                self.blocks[name.replace(".", "_")] = torch.nn.Parameter(block)
        self.register_buffer("fixed", numbers[handle.parameter_count :].clone())

    def forward(self, z: Tensor, context: Tensor | None = None) -> Tensor:
        model = self._first
        return self._call(Function("forward", model.input_shape, model.output_shape), z, context)

    def inverse(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        model = self._first
        return self._call(Function("inverse", model.output_shape, model.input_shape), x, context)

    def log_det(self, z: Tensor, context: Tensor | None = None) -> Tensor:
        return self._call(Function("log_det", self._first.input_shape, ()), z, context)

    def log_prob(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        return self._call(Function("log_prob", self._first.output_shape, ()), x, context)

    def rsample(self, shape: int | Sequence[int] = (), context: Tensor | None = None) -> Tensor:
        """As in torch.distributions, `shape` comes before the axes of the contexts.

        The noise is torch's.
        """
        if torch.is_grad_enabled():
            self._require_frozen_mixture_weights()
        model = self._first
        batch = (shape,) if isinstance(shape, int) else tuple(shape)
        require_context(context, model.context_size)
        if context is not None:
            batch += batch_shape(tuple(np.shape(context)), (model.context_size,), "context")
        normal, uniform = model._handle.noise_sizes
        dtype, device = self.fixed.dtype, self.fixed.device
        margin = torch.finfo(dtype).eps / 2
        noise = [
            torch.randn(*batch, normal, dtype=dtype, device=device),
            torch.rand(*batch, uniform, dtype=dtype, device=device).clamp(min=margin),
        ]
        function = Function("from_noise", (normal + uniform,), model.output_shape)
        return self._call(function, torch.cat(noise, -1), context)

    def sample(self, shape: int | Sequence[int] = (), context: Tensor | None = None) -> Tensor:
        with torch.no_grad():
            return self.rsample(shape, context)

    def to_model(self) -> Model:
        """A model with the numbers that this module has now."""
        model = Model._of(self._handle_at(self._parameter_vector())).__copy__()
        if not np.array_equal(model._handle.numbers, self._first._handle.numbers):
            # It has learned in the units that it has, so a later fit must not set others.
            flags = (name for name in model.block_names() if name.endswith(".ready"))
            model.set_blocks({name: np.maximum(model.block(name), 1) for name in flags})
        return model

    def _require_frozen_mixture_weights(self) -> None:
        """They only choose a sample's component, so its gradient would miss their effect."""
        for name, block in self.blocks.items():
            if name.endswith("_logits") and block.numel() > 1 and block.requires_grad:
                raise Error(
                    "rsample: expected frozen weights of the GaussianMixture, since samples have "
                    "no gradient for them, found trainable ones. "
                    f"Call module.blocks[{name!r}].requires_grad_(False)"
                )

    def _parameter_vector(self) -> Tensor:
        return torch.cat([self.fixed[:0], *(block.flatten() for block in self.blocks.values())])

    def _handle_at(self, parameters: Tensor) -> Handle:
        numbers, handle = array_of(torch.cat([parameters, self.fixed])), self._latest._handle
        if not np.array_equal(numbers, handle.numbers):
            handle = handle.with_numbers(numbers)
            self._latest = Model._of(handle)
        return handle

    def _call(self, function: Function, x: Tensor, context: Tensor | None) -> Tensor:
        def as_samples(values: Tensor, sample: tuple[int, ...], what: str) -> Tensor:
            if not isinstance(values, Tensor):
                values = torch.tensor(real_array(values, what))
            batch = batch_shape(tuple(values.shape), sample, what)
            return values.reshape(*batch, math.prod(sample))

        def as_rows(samples: Tensor) -> Tensor:
            return samples.expand(*batch, -1).reshape(-1, samples.shape[-1])

        require_context(context, self._first.context_size)
        points = as_samples(x, function.takes, function.name)
        batch = tuple(points.shape[:-1])
        if context is not None:
            context = as_samples(context, (self._first.context_size,), "context")
            batch = joint_shape(batch, tuple(context.shape[:-1]))
            context = as_rows(context)
        parameters = self._parameter_vector()
        handle = self._handle_at(parameters)
        values: Tensor = Differentiable.apply(
            function, handle, parameters, as_rows(points), context
        )
        return values.reshape(batch + function.gives)
