"""A network with its numbers."""

import math
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from leftinv.arguments import (
    FilePath,
    c_columns,
    c_count,
    c_path,
    c_text,
    require_known,
    seed_or_fresh,
)
from leftinv.arrays import (
    Array,
    Rows,
    Shape,
    address,
    as_context,
    as_table,
    context_arguments,
    new_array,
    real_array,
)
from leftinv.callbacks import Call
from leftinv.chains import ChainOptions, Chains, run_chains
from leftinv.compiler import save_new_model, source_of, write_scattered
from leftinv.densities import DensityFunction, HeldDensity, LogDensity
from leftinv.errors import Error
from leftinv.half_precision import HalfPrecision, round_to_half
from leftinv.handle import Handle, Place, precision_of
from leftinv.importance import WeightedSamples, importance_sample
from leftinv.library import check, library
from leftinv.training import Dataset, FitOptions, FitReport, Loss, run_fit, train

if TYPE_CHECKING:
    from leftinv.torch_module import TorchModule


@contextmanager
def scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        try:
            yield path
        except Error as error:
            error.args = (str(error).removeprefix(f"{path}: "),)
            raise


class Model:
    """A network of the C++ type `cpp_type`, such as "Bijective<Repeat<4, Coupling<2>, Reverse>>".

    `forward` takes latents to data. A method takes one point or an array of them, with one context
    or one for each. Results are float64, whatever the `dtype` in which the model computes.
    A network on fields needs a `grid`, as C++ like "Grid::uniform(64)" or as (points, weights).

    Threads may share a model. While one fits it, the others see the numbers from before that fit.
    """

    def __init__(
        self,
        cpp_type: str,
        seed: int = 0,
        dtype: DTypeLike = np.float64,
        *,
        grid: str | tuple[ArrayLike, ArrayLike] = "Grid()",
    ) -> None:
        text, precision = c_text(cpp_type, "cpp_type"), precision_of(dtype)
        with scratch_file() as path:
            nodes = grid if isinstance(grid, str) else write_scattered(*grid, path)
            source = source_of(cpp_type, nodes, 8 * precision.itemsize)
            save_new_model(source, c_count(seed, "seed", 64), path)
            handle = Handle.load(path, precision)
        check(library().leftinv_set_cpp_type(handle, text))
        self._start(handle)

    def _start(self, handle: Handle) -> None:
        self._handle = handle
        self._lock = threading.RLock()
        self._is_changing = False

    @classmethod
    def _of(cls, handle: Handle) -> Self:
        model = cls.__new__(cls)
        model._start(handle)
        return model

    @property
    def cpp_type(self) -> str | None:
        """None for a file that was saved without it, as from C++."""
        return self._handle.text("cpp_type") or None

    @property
    def description(self) -> str:
        """The table of layers, and what is proved of them."""
        return self._handle.text("description")

    @property
    def injectivity(self) -> str:
        """It is "proved", "refuted" or "unknown"."""
        return self._handle.text("injectivity")

    @property
    def surjectivity(self) -> str:
        return self._handle.text("surjectivity")

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return self._handle.dtype

    @property
    def input_shape(self) -> Shape:
        return self._handle.input_shape

    @property
    def output_shape(self) -> Shape:
        return self._handle.output_shape

    @property
    def context_size(self) -> int:
        return self._handle.context_size

    def forward(self, z: ArrayLike, context: ArrayLike | None = None) -> Array:
        return self._answer("forward", z, self.input_shape, context, self.output_shape)

    def inverse(self, x: ArrayLike, context: ArrayLike | None = None) -> Array:
        return self._answer("inverse", x, self.output_shape, context, self.input_shape)

    def log_det(self, z: ArrayLike, context: ArrayLike | None = None) -> Array:
        """ln |det J| of `forward` at z."""
        return self._answer("log_det", z, self.input_shape, context, ())

    def log_prob(self, x: ArrayLike, context: ArrayLike | None = None) -> Array:
        return self._answer("log_prob", x, self.output_shape, context, ())

    def score(self, x: ArrayLike, context: ArrayLike | None = None) -> Array:
        """The gradient of `log_prob` with respect to x."""
        return self._answer("score", x, self.output_shape, context, self.output_shape)

    def context_score(self, x: ArrayLike, context: ArrayLike) -> Array:
        """The gradient of `log_prob` with respect to the context, for each point."""
        return self._answer("context_score", x, self.output_shape, context, (self.context_size,))

    def log_mass(
        self,
        x: ArrayLike,
        integer_columns: Sequence[int],
        context: ArrayLike | None = None,
        *,
        points: int = 256,
        seed: int = 0,
    ) -> Array:
        """ln of the probability of the integers, times the density of the other columns.

        It is the mean density at `points` points within 1/2 of those integers.
        """
        how = (*c_columns(integer_columns), c_count(points, "points"), c_count(seed, "seed", 64))
        return self._answer("log_mass", x, self.output_shape, context, (), *how)

    def _answer(
        self,
        name: str,
        x: ArrayLike,
        takes: Shape,
        context: ArrayLike | None,
        gives: Shape,
        *how: object,
    ) -> Array:
        rows = Rows.of(x, takes, context, self.context_size, name)
        result = new_array(rows.batch + gives)
        Call().run(name, self._handle, *rows.arguments(), *how, address(result))
        return result[()]

    def sample(
        self, count: int, context: ArrayLike | None = None, seed: int | None = None
    ) -> Array:
        """Without a seed, each call gives other samples."""
        given = as_context(context, self.context_size)
        result = new_array((c_count(count, "count", 63), *self.output_shape))
        arguments = (len(result), seed_or_fresh(seed), *context_arguments(given), address(result))
        Call().run("sample", self._handle, *arguments)
        return result

    def fit(
        self,
        x: ArrayLike,
        targets: ArrayLike | None = None,
        *,
        context: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        signed_weights: ArrayLike | None = None,
        integer_columns: Sequence[int] = (),
        validation: float | Dataset | ArrayLike | None = None,
        loss: Loss | None = None,
        **options: Unpack[FitOptions],
    ) -> FitReport:
        """Runs Adam on the likelihood of x, or with targets on the squared error of forward(x).

        `validation` is the share of the rows to hold out, or other rows. After an exception or
        Ctrl-C the model has its last good parameters, or with validation its best so far.
        """
        data = Dataset(x, targets, context, weights, signed_weights)
        with self._fitting() as handle:
            return train(handle, data, integer_columns, loss, validation, options)

    def fit_to_density(
        self,
        target: LogDensity | DensityFunction,
        context: ArrayLike | None = None,
        **options: Unpack[FitOptions],
    ) -> FitReport:
        """Runs Adam on the reverse KL divergence from this flow to the target. It needs no data."""
        require_known(options, FitOptions.__annotations__, "fit")
        call, held, given = self._beside(target, context)
        with self._fitting() as handle:
            return run_fit(call, "fit_to_density", (handle, held, address(given)), dict(options))

    def importance_sample(
        self,
        target: LogDensity | DensityFunction,
        samples: int = 100_000,
        context: ArrayLike | None = None,
        seed: int | None = None,
        widen: bool = True,
    ) -> WeightedSamples:
        """This flow's samples, weighted to follow the target, and the target's integral.

        With `widen`, a tenth come from wider latents, to find mass that the flow leaves out.
        """
        call, held, given = self._beside(target, context)
        return importance_sample(call, self._handle, held, given, samples, seed, widen)

    def sample_chains(
        self,
        target: LogDensity | DensityFunction,
        context: ArrayLike | None = None,
        **options: Unpack[ChainOptions],
    ) -> Chains:
        """Draws from the target, by Hamiltonian Monte Carlo in the latent space of this flow."""
        call, held, given = self._beside(target, context)
        arguments = (self._handle, held, address(given))
        return run_chains(call, "sample_through_flow", arguments, held.size, options)

    def sample_parameters(
        self,
        observed: ArrayLike,
        prior: LogDensity | DensityFunction,
        **options: Unpack[ChainOptions],
    ) -> Chains:
        """Draws of the context from its posterior, with this model as the likelihood.

        `observed` is one point, or independent ones.
        """
        if self.context_size == 0:
            raise Error("sample_parameters: expected a model with a Context, found none")
        call, rows = Call(), as_table(observed, self.output_shape, "observed")
        held = HeldDensity(call, prior, self.context_size, "prior")
        arguments = (self._handle, len(rows), address(rows), held)
        return run_chains(call, "sample_parameters", arguments, held.size, options)

    def _beside(
        self, target: LogDensity | DensityFunction, context: ArrayLike | None
    ) -> tuple[Call, HeldDensity, Array | None]:
        call, given = Call(), as_context(context, self.context_size)
        if given is not None and len(given) != 1:
            raise Error(f"context: expected 1 row, found {len(given)}")
        return call, HeldDensity(call, target, math.prod(self.output_shape), "target"), given

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Another thread's change waits for its turn. This thread's own would be lost."""
        with self._lock:
            if self._is_changing:
                raise Error("expected a change of the model after its fit, found one during it")
            try:
                self._is_changing = True
                yield
            finally:
                self._is_changing = False

    @contextmanager
    def _fitting(self) -> Iterator[Handle]:
        with self._changing():
            handle = self._handle.with_probes(self.probes)
            try:
                yield handle
            finally:
                self._handle = handle

    def in_half_precision(
        self, x: ArrayLike | None = None, context: ArrayLike | None = None
    ) -> HalfPrecision:
        """A copy with its weight matrices rounded to half precision, and the error at x.

        x is data for a model with a density, and otherwise inputs.
        """
        handle = self._handle.copy()
        return round_to_half(self._of(handle), handle, x, context)

    def block_names(self) -> list[str]:
        """Blocks are the stored matrices, buffers too, named as in "1.0.weight"."""
        return list(self._handle.blocks)

    def block(self, name: str) -> Array:
        """A copy, with two axes."""
        place = self._place_of(name)
        return self._handle.numbers[place.span].reshape(place.shape).copy()

    def set_blocks(self, blocks: Mapping[str, ArrayLike]) -> None:
        """Checks them all before it sets any. A block of one row or column may be a vector."""
        with self._changing():
            numbers = self._handle.numbers.copy()
            for name, values in blocks.items():
                place, array = self._place_of(name), real_array(values, f"block {name}")
                is_vector = array.ndim < 2 and 1 in place.shape and array.size == max(place.shape)
                if array.shape != place.shape and not is_vector:
                    raise Error(
                        f"block {name}: expected the shape {place.shape}, found {array.shape}"
                    )
                numbers[place.span] = array.ravel()
            self._handle = self._handle.with_numbers(numbers)

    def _place_of(self, name: str) -> Place:
        if name not in self._handle.blocks:
            raise Error(f"expected the name of a block, as in block_names(), found {name!r}")
        return self._handle.blocks[name]

    @property
    def probes(self) -> dict[str, Array]:
        """Arrays that record what the model must answer. They are saved with it, and dropped when
        its numbers change."""
        return self._handle.probes

    @probes.setter
    def probes(self, probes: Mapping[str, ArrayLike]) -> None:
        with self._changing():
            self._handle = self._handle.with_probes(probes)

    def _snapshot(self) -> Handle:
        handle = self._handle
        return handle.with_probes(handle.probes)

    def save(self, path: FilePath) -> None:
        """Writes a model file, which C++ opens too. An earlier file is replaced atomically."""
        check(library().leftinv_save(self._snapshot(), c_path(path)))

    def emit_c(self, name: str, path: FilePath) -> None:
        """Writes a C99 header that needs no library. Every name in it starts with `name`."""
        check(library().leftinv_emit_c(self._handle, c_text(name, "name"), c_path(path)))

    def to_torch(self) -> "TorchModule":
        """A torch.nn.Module with a copy of this model's numbers as its parameters."""
        from leftinv.torch_module import TorchModule

        return TorchModule(self)

    def __copy__(self) -> Self:
        return self._of(self._snapshot())

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self.__copy__()

    def __getstate__(self) -> tuple[bytes, str]:
        with scratch_file() as path:
            self.save(path)
            return path.read_bytes(), self.dtype.name

    def __setstate__(self, state: tuple[bytes, str]) -> None:
        with scratch_file() as path:
            path.write_bytes(state[0])
            self._start(Handle.load(path, state[1]))

    def __repr__(self) -> str:
        what = self.cpp_type or f"{self.input_shape} -> {self.output_shape}"
        return f"<leftinv.Model {what} in {self.dtype}>"


def load(path: FilePath, dtype: DTypeLike = np.float64) -> Model:
    """Opens any model file, with no compiler. float32 is refused if it would lose the model."""
    return Model._of(Handle.load(path, dtype))
