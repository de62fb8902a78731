"""`http`: one request."""

from typing import Any

from ..environment import expand, expand_url
from ..model import Action
from .base import Context, Launch, own_program

DEFAULT_TIMEOUT: int | None = 60


def prepare(action: Action, context: Context) -> Launch:
    def expanded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: expanded(item) for key, item in value.items()}
        if isinstance(value, list):
            return [expanded(item) for item in value]
        return expand(value, context.env) if isinstance(value, str) else value

    spec = action.spec
    request = {key: expanded(spec[key]) for key in ("headers", "json", "body") if key in spec}
    request["url"] = expand_url(spec["url"], context.env)
    request["method"] = spec.get("method", "POST" if "json" in spec or "body" in spec else "GET").upper()
    return own_program("send_request", request, context)
