"""Chooses the reader for a module, and gives it a copy in double to work on."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch import Tensor, nn

from leftinv.importer import of_freia, of_nflows, of_normflows, of_zuko
from leftinv.importer.classes import class_of, is_a
from leftinv.importer.reader import Flow, Foreign, Reader


def read_sbi(reader: Reader, estimator: Foreign) -> Flow:
    """It wraps a flow of nflows or zuko, and takes a first axis of samples."""
    if is_a(estimator, "sbi", "ZukoFlow"):
        reader.embed(estimator.embedding_net)
    flow = read(reader, estimator.net)
    if is_a(estimator, "sbi", "ZukoUnconditionalFlow"):
        return replace(flow, log_prob=lambda x, _: estimator.log_prob(x))
    shape = estimator.input_shape
    return replace(flow, log_prob=lambda x, c: estimator.log_prob(x.reshape(1, -1, *shape), c)[0])


READERS = [
    ("sbi", ("NFlowsFlow", "ZukoFlow", "ZukoUnconditionalFlow"), read_sbi),
    ("zuko", ("Flow",), of_zuko.read),
    ("nflows", ("Flow",), of_nflows.read),
    ("glasflow", ("Flow",), of_nflows.read),
    ("nessai", ("NFlow",), of_nflows.read),
    ("normflows", ("NormalizingFlow",), of_normflows.read),
    ("FrEIA", ("SequenceINN",), of_freia.read),
]


def is_flow(thing: object) -> bool:
    return any(is_a(thing, library, *names) for library, names, _ in READERS)


def not_a_flow(thing: object) -> str:
    """With a hint, if it holds one."""
    inside = dict(getattr(thing, "__dict__", {}))
    if isinstance(thing, nn.Module):
        inside |= dict(thing.named_modules())
    names = [name for name, each in inside.items() if is_flow(each)]
    return (
        f"from_torch: expected a flow of {', '.join(library for library, _, _ in READERS)}, "
        f"found a {class_of(thing)}" + (f". Pass its .{names[0]}" if names else "")
    )


def read(reader: Reader, module: Foreign) -> Flow:
    for library, names, read_flow in READERS:
        if is_a(module, library, *names):
            return read_flow(reader, module)
    raise reader.refusal(module, "a flow")


@contextmanager
def copy_in_double(module: nn.Module) -> Iterator[nn.Module]:
    """As after eval(), on the CPU. The tensors that its code makes are doubles too."""
    # deepcopy refuses results that a module has cached, and double() misses plain attributes.
    memo: dict[int, object] = {}
    for each in module.modules():
        holders = [each, *(v for v in vars(each).values() if is_a(v, "nflows", "LinearCache"))]
        for value in (v for holder in holders for v in vars(holder).values()):
            if isinstance(value, Tensor) and value.is_floating_point():
                memo[id(value)] = value.detach().to("cpu", torch.float64, copy=True)
    ours = copy.deepcopy(module, memo).cpu().double()
    ours.train()  # it empties the caches
    ours.eval()
    usual = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad(), torch.device("cpu"), torch.random.fork_rng(devices=[]):
            yield ours
    finally:
        torch.set_default_dtype(usual)
