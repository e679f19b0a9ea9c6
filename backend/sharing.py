"""Who may open the app, as the environment sets it. Nobody needs to sign in on loopback."""

from __future__ import annotations

import hmac
import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from .errors import InputError

Role = Literal["owner", "viewer"]
LOOPBACK = ("127.0.0.1", "localhost", "::1")
SHORTEST = 10


def _listed(variable: str) -> tuple[str, ...]:
    return tuple(os.environ.get(variable, "").lower().replace(",", " ").split())


@dataclass(frozen=True)
class Sharing:
    passwords: dict[Role, str] = field(repr=False)
    #: For OIDC: addresses, or patterns such as *@lab.org.
    addresses: dict[Role, tuple[str, ...]]
    read_only: bool

    @classmethod
    def configured(cls) -> Sharing:
        variables: dict[Role, str] = {"owner": "METHODLAB_PASSWORD", "viewer": "METHODLAB_VIEWER_PASSWORD"}
        passwords = {role: os.environ[name] for role, name in variables.items() if os.environ.get(name)}
        for role in (role for role, password in passwords.items() if len(password) < SHORTEST):
            raise InputError(f"{variables[role]} must have at least {SHORTEST} characters.")
        if len(set(passwords.values())) < len(passwords):
            raise InputError("The viewers' password is the owner's. Choose another.")
        found = cls(
            passwords,
            {"owner": _listed("METHODLAB_OWNERS"), "viewer": _listed("METHODLAB_VIEWERS")},
            os.environ.get("METHODLAB_READ_ONLY", "") not in ("", "0"),
        )
        if found.passwords and found.by_oidc:
            raise InputError("Set passwords or lists of addresses for OIDC, not both.")
        return found

    @property
    def by_oidc(self) -> bool:
        return any(self.addresses.values())

    @property
    def signs_in(self) -> bool:
        return bool(self.passwords) or self.by_oidc

    def check_host(self, host: str | None) -> None:
        if host not in LOOPBACK and not self.signs_in:
            raise InputError(
                f"With no sign-in, Methodlab listens on loopback only and not on '{host or '0.0.0.0'}'. "
                "Set METHODLAB_PASSWORD, or forward the port: ssh -L 8501:127.0.0.1:8501 THIS-MACHINE"
            )

    def role_of_password(self, typed: str) -> Role | None:
        matches = (
            r for r, own in self.passwords.items() if hmac.compare_digest(own.encode(), typed.encode())
        )
        return next(matches, None)

    def role_of_address(self, address: str) -> Role | None:
        known = (
            r for r, own in self.addresses.items() if any(fnmatchcase(address.lower(), each) for each in own)
        )
        return next(known, None)
