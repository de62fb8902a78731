"""The text of the JSON Schema, which is installed as the package `duebook.schema`."""

import pkgutil


def schema_text() -> str:
    return (pkgutil.get_data("duebook.schema", "jobs.schema.json") or b"").decode()
