"""Calls into C that call Python back, and that Ctrl-C can interrupt."""

from collections.abc import Callable, Generator

from leftinv.errors import Error
from leftinv.library import Callback, Interrupt, check, library


def require_callable(function: object, what: str) -> None:
    if not callable(function):
        raise Error(f"{what}: expected a function, found {function!r}")


class Call:
    """One call. An exception in any of its callbacks stops it, and is raised again after it."""

    def __init__(self) -> None:
        self._failures: list[BaseException] = []

    def callback(self, work: Callable[[int], object]) -> object:
        """A C function of one pointer. It gives 1 if `work` raises, or returns something true."""

        # A signal handler may raise as soon as Python runs again, and ctypes would drop that. A
        # function starts outside its `try`, but a generator resumes inside.
        def serve() -> Generator[int, int, None]:
            try:
                answer = 0
                while True:
                    answer = 1 if work((yield answer)) else 0
            except GeneratorExit:
                return
            except BaseException as failure:
                failures.append(failure)
            while True:
                yield 1

        failures, server = self._failures, serve()
        next(server)
        if failures:
            raise failures.pop()
        return Callback(server.send)

    def run(self, name: str, *arguments: object) -> None:
        set_interrupt = library().leftinv_set_interrupt
        interrupt = Interrupt(self.callback(lambda _: False))
        before = Interrupt()
        try:
            before = set_interrupt(interrupt)
            status = getattr(library(), f"leftinv_{name}")(*arguments)
        finally:
            set_interrupt(before)
        if self._failures:
            raise self._failures.pop(0)
        check(status)
