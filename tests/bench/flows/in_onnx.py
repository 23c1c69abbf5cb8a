"""The flow's text, recorded as an ONNX file with static shapes."""

from collections.abc import Callable
from functools import partialmethod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from flow_name import Flow
from flow_text import Array, Law, Library, Text


class Recorder:
    """Stands in for NumPy, and keeps a node for each call."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, numbers: Array, kind: type = np.float32) -> "Recorded":
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(numbers, kind), name))
        return Recorded(self, name)

    def indices(self, *numbers: int) -> list["Recorded"]:
        return [self.constant([number], np.int64) for number in numbers]

    def node(self, kind: str, *operands: Array, **attributes: int) -> "Recorded":
        inputs = [each if isinstance(each, Recorded) else self.constant(each) for each in operands]
        name = f"value{len(self.nodes)}"
        names = [each.name for each in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, [name], **attributes))
        return Recorded(self, name)

    exp = partialmethod(node, "Exp")
    log = partialmethod(node, "Log")
    sqrt = partialmethod(node, "Sqrt")
    clip = partialmethod(node, "Clip")
    where = partialmethod(node, "Where")
    relu = partialmethod(node, "Relu")
    tanh = partialmethod(node, "Tanh")
    gelu = partialmethod(node, "Gelu")

    def silu(self, x: Array) -> Array:
        return x * self.node("Sigmoid", x)

    def sum(self, x: Array, axis: int) -> Array:
        return self.node("ReduceSum", x, *self.indices(axis), keepdims=0)

    def concatenate(self, parts: list[Array], axis: int) -> Array:
        return self.node("Concat", *parts, axis=axis)

    def floats(self, x: Array) -> Array:
        if isinstance(x, Recorded):
            return self.node("Cast", x, to=onnx.TensorProto.FLOAT)
        return self.constant(x)


def recording(kind: str) -> Callable[..., Array]:
    return lambda x, *others: x.recorder.node(kind, x, *others)


class Recorded:
    def __init__(self, recorder: Recorder, name: str) -> None:
        self.recorder, self.name = recorder, name

    __add__ = recording("Add")
    __sub__ = recording("Sub")
    __mul__ = recording("Mul")
    __truediv__ = recording("Div")
    __matmul__ = recording("MatMul")
    __ge__ = recording("GreaterOrEqual")
    __abs__ = recording("Abs")

    def __rsub__(self, number: float) -> Array:
        return self.recorder.node("Sub", number, self)

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        """Only x[:, start:stop]."""
        start_stop_axis = self.recorder.indices(index[1].start, index[1].stop, 1)
        return self.recorder.node("Slice", self, *start_stop_axis)


def write_onnx(
    path: Path, flow: Flow, writing: type[Law], couplings: list[list[Array]], rows: int
) -> None:
    recorder = Recorder()
    library = Library(recorder, getattr(recorder, flow.activation), recorder.floats)
    Text(flow, writing, library).log_prob(couplings, Recorded(recorder, "x"))
    recorder.nodes[-1].output[0] = "log_prob"
    x, log_prob = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in (("x", [rows, flow.dimensions]), ("log_prob", [rows]))
    )
    graph = onnx.helper.make_graph(recorder.nodes, "flow", [x], [log_prob], recorder.constants)
    opset = onnx.helper.make_opsetid("", 20)  # the first with Gelu
    onnx.save(onnx.helper.make_model(graph, opset_imports=[opset], ir_version=9), path)
