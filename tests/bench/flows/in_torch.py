"""The flow's text in PyTorch: a training step."""

import itertools
from collections.abc import Callable
from functools import partial

import torch
from flow_text import Array, Law, Library, Text
from workload import Workload

VERSION = str(torch.__version__)


def torch_steps(
    workload: Workload, writing: type[Law], windows: Array, rate: float, compiles: bool
) -> Callable[[], float]:
    """A function that takes a step of Adam on each batch of the next window, and gives the first
    loss."""
    torch.set_num_threads(1)
    activation = getattr(torch.nn.functional, workload.flow.activation)
    floats = partial(torch.as_tensor, dtype=torch.float32)
    text = Text(workload.flow, writing, Library(torch, activation, floats))
    theta = [[torch.tensor(w, requires_grad=True) for w in each] for each in workload.couplings]
    adam = torch.optim.Adam(itertools.chain(*theta), rate, fused=True)
    turns = itertools.cycle(torch.tensor(windows))

    def loss_of(rows: Array) -> Array:
        return -text.log_prob(theta, rows).mean()

    if compiles:
        # Every flow is another compilation of the same function, and past the limit none is made.
        torch.compiler.config.recompile_limit = torch.compiler.config.accumulated_recompile_limit
        loss_of = torch.compile(loss_of, dynamic=False, fullgraph=True)

    def step(rows: Array) -> Array:
        adam.zero_grad()
        loss = loss_of(rows)
        loss.backward()
        adam.step()
        return loss.detach()

    return lambda: float([step(rows) for rows in next(turns)][0])
