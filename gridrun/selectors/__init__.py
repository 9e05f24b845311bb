"""Gene selectors.

Each option in `conf/selector` is also a scikit-learn transformer here: `anova` is `AnovaSelector`
and `svm_rfe` is `SvmRfeSelector`. They are built on first use, as scikit-learn is slow to import.
"""

from importlib import import_module
from typing import Any

from gridrun.core.options import option_names

_OPTIONS = {f"{name.title().replace('_', '')}Selector": name for name in option_names("selector")}
__all__ = list(_OPTIONS)


def __getattr__(name: str) -> Any:
    if name not in _OPTIONS:
        raise AttributeError(f"module 'gridrun.selectors' has no attribute {name!r}")
    transformer = import_module("gridrun.selectors.transformer")
    return globals().setdefault(name, transformer.transformer_class(name, _OPTIONS[name]))


def __dir__() -> list[str]:
    return __all__
