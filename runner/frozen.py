"""`dataclasses.replace` at a tenth of the cost. Each run makes a dozen such copies while the database is locked."""

from typing import TYPE_CHECKING, Any

__all__ = ["replace"]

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
