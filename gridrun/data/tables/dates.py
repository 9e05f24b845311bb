"""Genes whose names a spreadsheet has turned into dates, as MARCH1 becomes 1-Mar."""

import re

from gridrun.arrays import Strings
from gridrun.core.errors import some

_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|may|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\n((?:\d\d?[-./ ]+{_MONTH}[a-z]*\.?(?:[-./ ]\d+)?|{_MONTH}-\d\d|x\d\d?\.{_MONTH}"
    r"|\d{4}[-/]\d\d?[-/]\d\d?(?:[ t]00:00:00)?|\d\d?[./]\d\d?[./]\d\d(?:\d\d)?))(?=\n)",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"\n(3[6-9]\d{3}|4\d{4})(?=\n)")  # a date from 1998 on, shown as a number
_NUMBER = re.compile(r"\n\d+(?=\n)")


def date_notes(names: Strings | None) -> list[str]:
    """A note on the names that are dates, unless most are."""
    if names is None:
        return []
    lines = "\n".join(["", *names, ""])
    found, days = _DATE.findall(lines), _DAY_NUMBER.findall(lines)
    if len(days) == len(_NUMBER.findall(lines)):  # other numbers would show that these are ids
        found += days
    if not 0 < 2 * len(found) <= len(names):
        return []
    return [
        f"{len(found)} gene name(s) were probably turned into dates by Excel, as MARCH1 becomes "
        f"1-Mar: {some(found)}. They are read as written, so restore them if you can."
    ]
