"""OpenAI-compatible servers that the user has saved, and their keys."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit, urlunsplit

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from .. import access
from ..errors import InputError, ModelError, unknown, validating
from ..home import home

FORMAT = 1
RESERVED_NAMES = ("local", "openai", "builtin", "builtin-light", "oracle")
OPENAI_URL = "https://api.openai.com/v1"


class Endpoint(BaseModel):
    """A server, and how to call it. Messages never quote an address or key that was refused."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    name: str = Field(description="Its models are then called name:model.")
    base_url: str = Field(description="The address up to /chat/completions. It usually ends in /v1.")
    api_key: SecretStr | None = Field(None, description="Kept in a file that only you can read.")
    key_variable: str = Field("", description="Or the environment variable that holds the key.")
    model: str = Field("", description="The model to use when none is named.")
    concurrency: int = Field(4, ge=1, le=64, description="Calls in flight at once, for one run.")
    timeout: float = Field(120.0, gt=0, le=3600, description="Seconds to wait for one reply.")
    token_cap: int | None = Field(None, ge=1, description="Stop a run or round after this many tokens.")
    extra_body: dict[str, Any] = Field(default_factory=dict, description="Fields added to every request.")

    def key(self) -> str:
        """The key to send, or "" for a server that needs none."""
        if not self.key_variable:
            return self.api_key.get_secret_value() if self.api_key else ""
        key = os.environ.get(self.key_variable, "").strip()
        if not _is_key(key):
            state = "holds spaces or characters that no key has" if key else "is not set"
            raise ModelError(
                f"The key for {self.base_url} comes from {self.key_variable}, which {state}. "
                "Set it to the key and start Methodlab again."
            )
        return key

    @field_validator("name")
    @classmethod
    def _plain_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,39}", name):
            raise ValueError(
                "the name must be 1 to 40 letters, digits, spaces, dots or hyphens, with no colon"
            )
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            (parts.hostname or "").encode("idna")
        except ValueError:
            usable = False
        if not usable or " " in url or not url.isprintable():
            raise ValueError("the base URL must be an http or https address, like http://localhost:8000/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "the base URL must hold no credentials and nothing after ? or #; give the key separately"
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return urlunsplit((parts.scheme, parts.netloc.lower(), path, "", ""))

    @field_validator("api_key", mode="before")
    @classmethod
    def _plain_key(cls, key: object) -> str | None:
        if isinstance(key, SecretStr):
            key = key.get_secret_value()
        if key is None or (isinstance(key, str) and not key.strip()):
            return None
        if not isinstance(key, str) or not _is_key(key.strip()):
            raise ValueError("the key holds spaces or characters that no key has; copy it again")
        return key.strip()

    @field_validator("key_variable", mode="before")
    @classmethod
    def _variable_name(cls, name: object) -> str:
        # Capitals only, so that a key pasted here by mistake is refused rather than stored and shown.
        name = str(name or "").strip()
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("the key variable must be a name in capitals, like MY_API_KEY, not the key")
        return name

    @field_validator("extra_body", mode="before")
    @classmethod
    def _json_object(cls, body: object) -> dict[str, Any]:
        try:
            fields = json.loads(body or "{}") if isinstance(body, str) else body or {}
            fields = json.loads(json.dumps(fields, allow_nan=False))
        except (TypeError, ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise ValueError('the extra body must be a JSON object, like {"top_p": 0.9}')
        if taken := sorted(fields.keys() & {"model", "messages", "stream", "n"}):
            raise ValueError(f"the extra body cannot set '{taken[0]}'")
        return fields

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.api_key and self.key_variable:
            raise ValueError("give either a key or the variable that holds it, not both")
        return self


def saved_endpoints() -> list[Endpoint]:
    """In order of name."""
    file = _file()
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] <= FORMAT:
            return [Endpoint(**fields) for fields in stored["endpoints"]]
        fault = "was written by a newer Methodlab. Upgrade Methodlab to use it"
    except FileNotFoundError:
        return []
    except OSError as error:
        fault = f"cannot be read ({error.strerror}). Check its owner and permissions"
    except (ValueError, KeyError, TypeError, RecursionError):
        fault = "is damaged. Repair it, or move it away and save the endpoints again"
    raise InputError(f"The list of endpoints, {file}, {fault}.")


def available_endpoints() -> list[Endpoint]:
    """The saved ones, after `openai` if the environment describes it."""
    described = any(os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
    return [*([_from_environment()] if described else []), *saved_endpoints()]


def endpoint(name: str) -> Endpoint:
    """A saved endpoint, or for `openai` the one that OPENAI_BASE_URL and OPENAI_API_KEY describe."""
    if name.casefold() == "openai":
        return _from_environment()
    saved = saved_endpoints()
    found = _named(name, saved)
    if found is None:
        raise unknown("endpoint", name, ["openai", *(each.name for each in saved)])
    return found


def save_endpoint(*, forget_key: bool = False, **fields: Any) -> Endpoint:
    """Add an endpoint, or replace the one of that name.

    With no key given the old one is kept, unless the address has changed or `forget_key` is set.
    """
    with validating("The endpoint cannot be saved"):
        new = Endpoint(**fields)
    if new.name.casefold() in RESERVED_NAMES:
        raise InputError(f"The name '{new.name}' is reserved. Choose another name for the endpoint.")
    with _editing() as saved:
        if old := _named(new.name, saved):
            saved.remove(old)
            if old.base_url == new.base_url and not (new.api_key or new.key_variable or forget_key):
                new = new.model_copy(update={"api_key": old.api_key, "key_variable": old.key_variable})
        saved.append(new)
    return new


def remove_endpoint(name: str) -> None:
    with _editing() as saved:
        found = _named(name, saved)
        if found is None:
            raise unknown("saved endpoint", name, [each.name for each in saved])
        saved.remove(found)


def _from_environment() -> Endpoint:
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not url and not key:
        raise InputError(
            "openai: models need OPENAI_API_KEY, or OPENAI_BASE_URL for another compatible server. "
            "Set one or both, or save an endpoint and use its name."
        )
    with validating("OPENAI_BASE_URL"):
        return Endpoint(name="openai", base_url=url or OPENAI_URL, key_variable=key and "OPENAI_API_KEY")


def _is_key(text: str) -> bool:
    return re.fullmatch(r"[!-~]+", text) is not None


def _named(name: str, saved: list[Endpoint]) -> Endpoint | None:
    return next((each for each in saved if each.name.casefold() == name.casefold()), None)


def _file() -> Path:
    return home() / "endpoints.json"


@contextmanager
def _editing() -> Iterator[list[Endpoint]]:
    """The saved list, written back when the block ends without an error."""
    access.refuse_viewer()
    file = _file()
    try:
        with FileLock(file.with_suffix(".lock"), timeout=10):
            saved = saved_endpoints()
            yield saved
            _write(file, saved)
    except Timeout:
        raise InputError(f"Another process is still changing {file}. Try again.") from None
    except OSError as error:
        raise InputError(f"The list of endpoints, {file}, cannot be written ({error.strerror}).") from None


def _write(file: Path, saved: list[Endpoint]) -> None:
    entries = [
        each.model_dump() | {"api_key": each.api_key.get_secret_value() if each.api_key else None}
        for each in sorted(saved, key=lambda each: each.name.casefold())
    ]
    # mkstemp gives mode 0600 from the first byte.
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".endpoints-")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
            json.dump({"format": FORMAT, "endpoints": entries}, stream, indent=2)
            stream.flush()
            os.fsync(descriptor)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)
