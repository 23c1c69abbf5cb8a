"""The exception of the package."""


class Error(Exception):
    """Its message names the place, what was expected and what was found."""

    compiler_output = ""
    """All that the compiler wrote, if it refused a type."""
