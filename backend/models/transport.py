"""Single calls to one endpoint through the openai client. The only module that handles its key."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import openai

from . import faults, streams
from .endpoints import Endpoint

CONNECT_SECONDS = 4.0
LARGEST_REPLY = 16 * 2**20
# A shorter key is a stand-in such as "EMPTY" or "ollama", and a model may write that word.
SHORTEST_SECRET = 12


class Transport:
    """Each call returns parsed JSON with the key removed, or raises a Fault. Nothing is retried here."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._key = endpoint.key()
        url = urlsplit(endpoint.base_url)
        nearby = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
        self._client = openai.OpenAI(
            base_url=endpoint.base_url,
            api_key="unused",  # None would mean OPENAI_API_KEY; the header below is what is sent
            max_retries=0,
            timeout=openai.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
            # A redirect would take the prompt elsewhere, and a proxy cannot reach this machine's servers.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not nearby),
        )
        self._headers: dict[str, Any] = {}
        if endpoint.name != "openai":
            # The client fills these from OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS.
            needed = ("accept", "content-type", "user-agent", "authorization")
            self._headers = {n: openai.omit for n in self._client.default_headers if n.lower() not in needed}
        self._headers["Authorization"] = f"Bearer {self._key}" if self._key else openai.omit

    def close(self) -> None:
        self._client.close()

    def complete(self, body: dict[str, Any]) -> tuple[dict[str, Any], Mapping[str, str]]:
        """A completion that has a list of `choices`, and the headers it came with."""
        create = self._client.chat.completions.with_streaming_response.create
        model = body["model"]
        answer, headers = self._call(partial(create, model=model, messages=[], extra_body=body), model)
        if isinstance(answer, dict) and answer.get("error") and not answer.get("choices"):
            # Gateways pass on their provider's error with a status of 200.
            code = answer["error"].get("code") if isinstance(answer["error"], dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 502
            raise faults.diagnose(self._endpoint, model, status, self._redact(faults.explanation(answer)))
        if not isinstance(answer, dict) or "choices" not in answer:
            said = faults.explanation(answer) or "its answer has no 'choices'"
            raise faults.foreign(self._redact(said))
        return answer, headers

    def models(self) -> list[str]:
        """The models that the server lists. Not every server lists them."""
        answer, _ = self._call(
            partial(
                self._client.models.with_streaming_response.list,
                timeout=min(self._endpoint.timeout, CONNECT_SECONDS),
            ),
            model="",
        )
        listed = answer.get("data") if isinstance(answer, dict) else answer
        if not isinstance(listed, list):
            raise faults.foreign("its answer is no list of models")
        return sorted({str(each["id"]) for each in listed if isinstance(each, dict) and each.get("id")})

    def _call(self, send: Callable[..., Any], model: str) -> tuple[Any, Mapping[str, str]]:
        deadline = time.monotonic() + self._endpoint.timeout
        try:
            with send(extra_headers=self._headers) as response:
                return self._parse(self._read(response, deadline)), response.headers
        except openai.APIStatusError as error:
            headers = error.response.headers
            said = headers.get("location") or faults.explanation(self._parse(error.response.content))
            wait = _retry_after(headers)
            fault = faults.diagnose(self._endpoint, model, error.status_code, self._redact(said), wait)
        except openai.APIConnectionError as error:
            # By name, because the client's HTTP library has changed between its versions.
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                fault = faults.unreachable(self._redact(str(error.__cause__)))
            elif isinstance(error, openai.APITimeoutError):
                fault = faults.timed_out(self._endpoint)
            else:
                fault = faults.dropped()
        raise fault  # outside the handlers, so that no traceback shows the client's unredacted error

    def _read(self, response: Any, deadline: float) -> bytes:
        """The client's timeout is for each read, which a server that trickles blanks never exceeds."""
        content = bytearray()
        try:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > LARGEST_REPLY or time.monotonic() > deadline:
                    break
            else:
                return bytes(content)
        except Exception:  # the HTTP library's own errors, which the client does not wrap here
            pass
        if len(content) > LARGEST_REPLY:
            raise faults.foreign(f"its answer is over {LARGEST_REPLY >> 20} MB")
        raise faults.timed_out(self._endpoint) if time.monotonic() > deadline else faults.dropped()

    def _parse(self, content: bytes) -> Any:
        text = content.decode("utf-8-sig", errors="replace")
        streamed = re.match(r"\s*(data:|event:|: )", text)
        try:
            return self._clean(streams.assemble(text) if streamed else json.loads(text))
        except (ValueError, RecursionError):
            return "a stream that holds no reply" if streamed else text

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._clean(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        if isinstance(value, str):
            value = value.encode(errors="replace").decode()  # half an emoji cannot be stored
            return self._redact(value) if len(self._key) >= SHORTEST_SECRET else value
        return value

    def _redact(self, text: str) -> str:
        if not self._key:
            return text
        forms = "|".join(map(re.escape, (self._key, quote(self._key, safe=""), json.dumps(self._key)[1:-1])))
        return re.sub(
            forms if len(self._key) >= SHORTEST_SECRET else rf"(?<!\w)({forms})(?!\w)", "[key]", text
        )


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(mktime_tz(date) - time.time(), 0.0) if date else 0.0
