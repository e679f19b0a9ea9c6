"""The least of an OpenID provider, on loopback. It signs in whoever `claims` describes."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


@contextmanager
def provider(claims):
    key, asked = RSAKey.generate_key(2048, {"kid": "one"}), {}

    class Handler(BaseHTTPRequestHandler):
        def reply(self, body, status=200, **headers):
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            if self.path.startswith("/authorize"):
                asked.update(parse_qsl(urlsplit(self.path).query))
                return self.reply({}, 302, Location=f"{asked['redirect_uri']}?code=1&state={asked['state']}")
            ends = {"authorization_endpoint": f"{url}/authorize", "token_endpoint": url, "jwks_uri": url}
            self.reply({"issuer": url, "keys": [key.as_dict(private=False)], **ends})

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            own = {"iss": url, "sub": "1", "aud": asked["client_id"], "nonce": asked["nonce"]}
            own |= {"iat": int(time.time()), "exp": int(time.time()) + 600}
            token = jwt.encode({"alg": "RS256", "kid": "one"}, own | claims, key)
            self.reply({"access_token": "a", "token_type": "Bearer", "id_token": token})

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()
