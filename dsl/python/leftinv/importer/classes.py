"""Tells which library's class an object has, without importing that library, and names it."""

from collections.abc import Iterator

from torch import nn

from leftinv.errors import Error

LIBRARIES = {"FrEIA", "glasflow", "nessai", "nflows", "normflows", "pyknos", "sbi", "torch", "zuko"}


def is_a(thing: object, library: str, *names: str) -> bool:
    """glasflow's and pyknos' copies of nflows count as nflows."""
    return any(
        each.__qualname__ in names and library in each.__module__.split(".")
        for each in type(thing).__mro__
    )


def class_of(thing: object) -> str:
    return f"{type(thing).__module__}.{type(thing).__qualname__}"


class Places:
    """The submodules of one module."""

    def __init__(self, root: nn.Module) -> None:
        self.root = root
        self._paths = {id(module): path for path, module in root.named_modules()}

    def name(self, module: object) -> str:
        path = self._paths.get(id(module))
        return f"{f'submodule {path}' if path else 'module'} ({class_of(module)})"

    def refusal(self, module: object, expected: str, found: str = "this class") -> Error:
        return Error(f"from_torch, {self.name(module)}: expected {expected}, found {found}")

    def suspects(self) -> Iterator[str]:
        """What may compute something other than its library's class does."""
        for module in self.root.modules():
            bases = [each.__module__.split(".")[0] for each in type(module).__mro__[:-2]]
            if module._forward_hooks or module._forward_pre_hooks:
                yield f"{self.name(module)} has a hook"
            elif bases and bases[0] not in LIBRARIES and LIBRARIES.intersection(bases):
                yield f"{self.name(module)} is a subclass"
            elif any(callable(getattr(type(module), name, None)) for name in vars(module)):
                yield f"{self.name(module)} has a replaced method"
