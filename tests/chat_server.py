"""A scripted OpenAI-compatible server on loopback.

with ChatServer(lambda body: "Hello") as server:
    model = RemoteChat(Endpoint(name="test", base_url=server.url), "tiny")
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Raw:
    """A whole response. `body` is text, an iterator of text sent piece by piece, or a JSON value.

    A status of 0 drops the connection without a response.
    """

    status: int = 200
    body: Any = ""
    headers: dict[str, str] = field(default_factory=dict)


def completion(content, finish_reason="stop", usage=(10, 5), **message) -> Raw:
    """A successful response. `usage` is (prompt, completion) tokens, or None to leave it out."""
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "choices": [{"index": 0, **choice}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Raw(200, body)


def streamed(*pieces, finish_reason="stop", done=True) -> Raw:
    """A completion as server-sent events, with its usage in a last chunk that has no choices."""
    chunks = [{"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in pieces]
    if done:
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]})
        chunks.append({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": len(pieces)}})
    events = [*map(json.dumps, chunks), *["[DONE]"] * done]
    return Raw(200, iter(f"data: {each}\r\n\r\n" for each in events), {"Content-Type": "text/event-stream"})


def error(status, message, code=None, headers=None) -> Raw:
    return Raw(status, {"error": {"message": message, "code": code}}, headers or {})


def prompt_of(body) -> str:
    return body["messages"][-1]["content"]


class ChatServer:
    """Answers each completion with `reply(body)`, called on the request's own thread.

    A str is the assistant's content, at 10 prompt and 5 completion tokens. `requests` and `headers`
    (names in lower case) record the completions. `models` is what /models lists, or a Raw.
    `closing` is set on exit, so a reply that waits for it hangs for as long as the test lasts.
    """

    def __init__(self, reply: Callable[[dict], str | Raw], models: list[str] | Raw | None = None):
        self.reply = reply
        self.models = ["tiny"] if models is None else models
        self.requests: list[dict] = []
        self.headers: list[dict[str, str]] = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._errors: list[Exception] = []

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    def _complete(self, body, headers) -> Raw:
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
        try:
            reply = self.reply(body)
        except Exception as mistake:  # in the test's script: raised on exit, not hidden as a server fault
            self._errors.append(mistake)
            return error(400, "the script failed")
        return reply if isinstance(reply, Raw) else completion(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    script: ChatServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = self.server.script.models
        if self.path != "/v1/models":
            self._send(Raw(404, {"detail": "Not Found"}))
        elif isinstance(models, Raw):
            self._send(models)
        else:
            self._send(Raw(200, {"object": "list", "data": [{"id": name} for name in models]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            self._send(Raw(404, {"detail": "Not Found"}))
        else:
            self._send(self.server.script._complete(body, {k.lower(): v for k, v in self.headers.items()}))

    def _send(self, raw):
        if raw.status == 0:
            return
        is_text = isinstance(raw.body, str | Iterator)
        body = raw.body if is_text else json.dumps(raw.body)
        headers = {"Content-Type": "text/plain" if is_text else "application/json"}
        if isinstance(body, str):
            headers["Content-Length"] = str(len(body.encode()))
            body = [body]
        with suppress(ConnectionError):  # the client has stopped waiting
            self.send_response(raw.status)
            for name, value in (headers | raw.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in body:
                self.wfile.write(piece.encode())

    def log_message(self, *arguments):
        pass
