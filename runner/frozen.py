"""Frozen dataclasses for what each run makes by the dozen while the database is locked.

mypy holds them to being frozen. Python's own check would make each five times as dear to build, and
`dataclasses.replace` ten times as dear to copy. What the Python API hands out is frozen in the usual way.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

__all__ = ["frozen", "replace"]

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[T]) -> type[T]:
    return dataclass(unsafe_hash=True)(kind)


if TYPE_CHECKING:  # So that the names and types of the changes are checked.
    from dataclasses import replace
else:

    def replace(original: Any, /, **changes: Any) -> Any:
        """What a `cached_property` has worked out is not copied."""
        copy, values = object.__new__(type(original)), original.__dict__
        if len(values) > len(fields := original.__dataclass_fields__):
            values = {name: values[name] for name in fields}
        copy.__dict__.update(values, **changes)
        return copy
