"""The error that a user can mend, and help with wording it."""

import re
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something in the request or the data is wrong. The message is one line that says what."""


def some(names: Iterable[object], most: int = 8) -> str:
    """A list for a message, cut short where it is long."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def pasteable(name: str, value: str | list[str], group: str = "dataset") -> str:
    """A parameter and its value, quoted for Hydra and then for a shell."""

    def quoted(text: str) -> str:
        if re.fullmatch(r"(?!(true|false|null|nan|inf)$)[a-z][\w.:-]*", text, re.I | re.ASCII):
            return text
        text = re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + "\\'" * len(m[2]), text)
        return f"'{text}'"

    shown = quoted(value) if isinstance(value, str) else f"[{','.join(map(quoted, value))}]"
    argument = f"{group}.{name}={shown}"
    is_safe = "'" in argument and not set('"$`\\!').intersection(argument)
    return f'"{argument}"' if is_safe else shlex.quote(argument)


def one_of(name: str, choices: Iterable[str], group: str = "dataset") -> str:
    """The advice to set a parameter to one of some names."""
    names = list(choices)
    return f"Set {group}.{name} to one of {some(names)}, as in {pasteable(name, names[0], group)}"


def command_on(name: str, folder: Path) -> str:
    """A command that takes an output folder, quoted for a shell."""
    path = f"./{folder}" if str(folder).startswith("-") else str(folder)
    return shlex.join(["gridrun", name, path])


def readable(text: str) -> str:
    """Text that can be stored. The bytes of a file's name that are not UTF-8 become Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest choice or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    problem = f"There is no {kind} {str(name)!r}."
    if near := get_close_matches(str(name).lower(), by_lower_case, n=1):
        return InputError(f"{problem} Did you mean {by_lower_case[near[0]]!r}?")
    if by_lower_case:
        return InputError(f"{problem} Choose from {some(by_lower_case.values(), 20)}.")
    return InputError(problem)
