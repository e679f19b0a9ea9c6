"""A password in front of every route: pages, the web socket, uploads and downloads."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Mapping
from urllib.parse import parse_qs, quote

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from methodlab.backend.sharing import Role, Sharing

COOKIE, _SECONDS, _LONGEST = "methodlab", 7 * 24 * 3600, 2000
#: Of this process alone, so a restart signs everyone out.
_SEAL = URLSafeTimedSerializer(secrets.token_hex(32))
_FORM = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Methodlab</title>
<form method="post" style="font: 16px/2 system-ui; max-width: 18rem; margin: 20vh auto"><h1>Methodlab</h1>
<label>Password
<input name="password" type="password" autofocus required style="font: inherit; width: 100%"></label>
<p role="alert">{}</p><button style="font: inherit">Sign in</button></form></html>"""


def role(cookies: Mapping[str, str]) -> Role | None:
    try:
        return _SEAL.loads(cookies.get(COOKIE, ""), _SECONDS)
    except BadData:
        return None


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._sharing, self._turn = app, Sharing.configured(), asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unguarded = (
            not self._sharing.passwords or scope["type"] == "lifespan" or scope["path"] == "/_stcore/health"
        )
        if unguarded or role(HTTPConnection(scope).cookies):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (await self._sign_in(Request(scope, receive)))(scope, receive, send)

    async def _sign_in(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if request.method != "POST" or not length.isdecimal() or int(length) > _LONGEST:
            return HTMLResponse(_FORM.format(""), 401)
        typed = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        async with self._turn:  # one guess a second, however many are sent at once
            if not (found := self._sharing.role_of_password(typed)):
                await asyncio.sleep(1)
                return HTMLResponse(_FORM.format("That is not the password."), 401)
        back = (
            f"/{quote(request.scope['path'].lstrip('/'))}?{request.scope['query_string'].decode('latin-1')}"
        )
        response = RedirectResponse(back.removesuffix("?"), 303)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(COOKIE, _SEAL.dumps(found), _SECONDS, secure=secure, httponly=True)
        return response
