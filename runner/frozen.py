"""Frozen dataclasses for what each run makes by the dozen while the database is locked.

mypy holds them to being frozen. Python's own check would make each about twice as dear to build, and
`dataclasses.replace` is far dearer than a copy. What the Python API hands out is frozen in the usual way.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

__all__ = ["frozen", "replace"]

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[T]) -> type[T]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # Else `dataclass` makes one up, which is slow.
    return dataclass(unsafe_hash=True)(kind)


if TYPE_CHECKING:  # So that the names and types of the changes are checked.
    from dataclasses import replace
else:

    def replace(original: Any, /, **changes: Any) -> Any:
        copy = object.__new__(type(original))
        object.__setattr__(copy, "__dict__", original.__dict__ | changes)
        return copy
