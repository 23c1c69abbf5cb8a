"""The one line that matters in a compiler's output."""

import itertools
import re

RULE = re.compile(r"\brule::(?!Obeyed|none_is_broken)([a-z0-9]+(?:_\w+)+)")
ERROR = re.compile(r"\berror: (.*)")
LONGEST = 400


def with_arguments(text: str) -> str:
    """The name that starts the text, with its <...> if it has them."""
    name = re.split(r"\W", text, maxsplit=1)[0]
    if not text.startswith("<", len(name)):
        return name
    outside_quotes = re.sub(r'"(?:[^"\\]|\\.)*"', lambda quote: " " * len(quote[0]), text)
    steps = ({"<": 1, ">": -1}.get(each, 0) for each in outside_quotes[len(name) :])
    depths = [*itertools.accumulate(steps), 0]
    return text[: len(name) + depths.index(0) + 1]


def tidied(text: str) -> str:
    text = re.sub(r"\b(?:leftinv|rule|detail)::", "", text)
    text = re.sub(r'(?:Text<\d+>)?\{("(?:[^"\\]|\\.)*")\}', r"\1", text)
    return re.sub(r"(?<=>) (?=>)", "", text)


def complaint_in(output: str) -> str:
    """The rule that the first error names, or else that error."""
    errors = list(ERROR.finditer(output))
    if not errors:
        return output.strip()[:LONGEST]
    first = output[errors[0].start() : errors[1].start() if len(errors) > 1 else None]
    if rule := RULE.search(first):
        return tidied(with_arguments(first[rule.start(1) :].partition("\n")[0]))
    if "linker" in errors[0][1] or errors[0][1].startswith("ld "):
        return (
            "the runtime needs a compiler with the same standard library as its own: "
            + (output.strip()[:LONGEST])
        )
    message = re.sub(r"'template<.* (?:struct|using) ([\w:]+)[^']*'", r"'\1'", errors[0][1])
    detail = re.search(r"\bnote: +(expected .*)", first)
    return (
        "the type does not compile: "
        + tidied(f"{message}: {detail[1]}" if detail else message)[:LONGEST]
    )
