"""Checking the user's scheduler before the pool starts, so that a mistake is named at once."""

from __future__ import annotations

import logging
import warnings
from urllib.parse import urlsplit

from distributed import Client, Security

from methodlab.backend.errors import InputError

_TLS = "Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and likewise __CLIENT__CERT and __CLIENT__KEY."


def check_scheduler(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        whole = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port
    except ValueError:
        whole = False
    if not whole:
        raise InputError(f"'{address}' is not a scheduler's address. Write it like tls://host:8786.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        if parts.scheme == "tls" and not Security().tls_ca_file:
            raise InputError(f"A tls:// scheduler needs certificates. {_TLS}")
        Client(address, timeout=10, set_as_default=False).close()
    except InputError:
        raise
    except Exception as error:  # refused, timed out, an unreadable certificate or a failed handshake
        cause = str(error.__cause__ or error) or type(error).__name__
        raise InputError(
            f"The scheduler at {address} cannot be reached ({cause:.200}). Check that `dask scheduler` runs "
            f"there and speaks {parts.scheme}://."
        ) from None
    if parts.scheme == "tcp" and parts.hostname not in ("127.0.0.1", "localhost", "::1"):
        warnings.warn(
            "Without TLS, whoever can reach the scheduler can read your data and run code as you, here too.",
            stacklevel=1,
        )
