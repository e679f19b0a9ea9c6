"""Does an endpoint work? One look at its models and one tiny completion."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from ..errors import InputError
from .endpoints import Endpoint
from .faults import Fault, Kind

TIMEOUT = 20.0


@dataclass(frozen=True)
class Connection:
    """`ok` means that a model answered, and `seconds` is how long that took."""

    ok: bool
    message: str
    models: list[str] = field(default_factory=list)
    seconds: float | None = None
    warnings: list[str] = field(default_factory=list)


def check_connection(endpoint: Endpoint, model: str = "") -> Connection:
    """Try `model`, or else the endpoint's default, or else the only one listed. Nothing is cached."""
    # Pages import this module, and the openai package is slow to load.
    from .remote import RemoteChat
    from .transport import Transport

    endpoint = endpoint.model_copy(update={"timeout": min(endpoint.timeout, TIMEOUT)})
    model = model.strip() or endpoint.model
    try:
        transport = Transport(endpoint)
    except InputError as error:
        return Connection(False, str(error))
    try:
        models = transport.models()
    except Fault as fault:
        if fault.kind is Kind.UNREACHABLE:
            return Connection(False, fault.message(endpoint))
        if not model:
            return Connection(
                False, f"{fault.message(endpoint)} If it just lists no models, name one to try."
            )
        models = []
    finally:
        transport.close()
    if not model and len(models) != 1:
        message = f"The server at {endpoint.base_url} lists {len(models)} models. Name one to try."
        return Connection(False, message, models)

    chat = RemoteChat(endpoint, model or models[0])
    began = time.monotonic()
    try:
        reply = chat.ping()
    except Fault as fault:
        if fault.kind is Kind.SLOW:
            fault.fix = "It may still be loading the model. Try again in a minute."
        return Connection(False, fault.message(endpoint), models, warnings=chat.warnings)
    seconds = time.monotonic() - began
    if reply.error:
        message = f"The server at {endpoint.base_url} was reached, but {reply.error}."
    else:
        message = f"{chat.model} at {endpoint.base_url} answered in {seconds:.1f} seconds."
    return Connection(reply.error is None, message, models, seconds, chat.warnings)
