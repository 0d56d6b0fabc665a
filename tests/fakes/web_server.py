"""The faulty server on loopback, at /mcp and /sse, with its own authorization server: web_server.py RECORD [FAULT...]

It prints its port. A test changes `state` by posting JSON to /state.
"""

import gzip
import json
import os
import queue
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from faulty_server import FAULTS, handle, record

state = {"sessions": [], "access": {}, "refresh": {}, "status": None, "outage": False, "needs": "read", "issuer": ""}
events = []


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=None, **headers):
        self.send_response(status)
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
        if "gzip" in FAULTS:
            data, headers["content_encoding"] = gzip.compress(data), "gzip"
        for name, value in {"content_type": "application/json", "content_length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, session=None):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        if session:
            self.send_header("mcp-session-id", session)
        self.end_headers()

    def event(self, message):
        data = message.strip() if isinstance(message, bytes) else json.dumps(message).encode()
        self.wfile.write(b"data: %s\n\n" % data)

    def do_GET(self):
        url, issuer = urlsplit(self.path), BASE + state["issuer"]
        if url.path.startswith("/.well-known/oauth-protected-resource"):
            self.reply(200, {"resource": f"{BASE}/mcp", "authorization_servers": [issuer]})
        elif url.path.startswith("/.well-known/oauth-authorization-server"):
            names = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
            names |= {} if "no-registration" in FAULTS else {"registration": "register"}
            endpoints = {f"{kind}_endpoint": f"{BASE}/{path}" for kind, path in names.items()}
            self.reply(200, {"issuer": issuer, "code_challenge_methods_supported": ["S256"], **endpoints})
        elif url.path == "/authorize":
            query = dict(parse_qsl(url.query))
            outcome = {"error": "access_denied"} if "denies" in FAULTS else {"code": query["scope"]}
            self.reply(302, location=f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}")
        elif url.path == "/sse":
            self.stream()
            origin = f"http://localhost:{server.server_port}" if "other-origin" in FAULTS else ""
            self.wfile.write(f"event: endpoint\ndata: {origin}/messages\n\n".encode())
            events.append(mine := queue.Queue())
            while message := mine.get():
                self.event(message)
        else:
            self.reply(405)

    def do_DELETE(self):
        record({"method": "DELETE"})
        if "stubborn" in FAULTS:
            threading.Event().wait()
        self.reply(200)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        match self.path:
            case "/state":
                state.update(json.loads(body))
                self.reply(200, state)
            case "/register":
                self.reply(201, json.loads(body) | {"client_id": "registered"})
            case "/token":
                self.token(dict(parse_qsl(body)))
            case "/revoke":
                record({"method": "revoke"})
                self.reply(200)
            case "/messages":
                self.reply(state["status"] or 202)
                if not state["status"]:
                    handle(json.loads(body), events[-1].put)
            case "/mcp":
                self.mcp(json.loads(body))
            case "/moved":
                self.reply(307, location="/mcp")
            case _:
                self.reply(404)

    def token(self, form):
        record({"method": form["grant_type"]})
        if state["outage"]:
            return self.reply(503)
        if "refresh_token" in form:
            time.sleep(0.2)  # Room for a second refresh to overlap.
        if not (scope := form.get("code") or state["refresh"].pop(form["refresh_token"], None)):
            return self.reply(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(1500), secrets.token_hex(16)
        state["access"][access] = state["refresh"][refresh] = scope
        return self.reply(200, {"access_token": access, "refresh_token": refresh, "token_type": "Bearer"})

    def mcp(self, message):
        authorization, session = self.headers.get("authorization", ""), self.headers.get("mcp-session-id")
        if "oauth" in FAULTS:
            if not (scope := state["access"].get(authorization.removeprefix("Bearer "))):
                return self.reply(401, www_authenticate='Bearer scope="read"')
            if message.get("method") == "tools/call" and state["needs"] not in scope:
                return self.reply(403, www_authenticate=f'Bearer error="insufficient_scope", scope="{state["needs"]}"')
        if "key" in FAULTS and authorization != "Bearer the-right-key":
            return self.reply(401)
        if "forbids-probe" in FAULTS and message.get("method") == "server/discover":
            return self.reply(403)
        if state["status"]:
            return self.reply(state["status"], state.get("says", "") + "x" * state.get("padding", 0))
        if message.get("method") == "initialize":
            state["sessions"].append(session := secrets.token_hex(4))
        elif session not in state["sessions"]:
            error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "No valid session"}}
            return self.reply(404 if session and "says-400" not in FAULTS else 400, error)
        if "id" not in message or "method" not in message:
            self.reply(202)
            return handle(message, None)
        if message.get("params", {}).get("arguments", {}).get("drop"):
            return record(message)
        if "json" in FAULTS:
            return handle(message, lambda answer: self.reply(200, answer, mcp_session_id=session))
        self.stream(session)
        if "resumable" in FAULTS:
            self.wfile.write(b"id: 1\nretry: 10\ndata:\n\n")
        return handle(message, self.event)


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 0))), Handler)
BASE = f"http://127.0.0.1:{server.server_port}"
print(server.server_port, flush=True)
server.serve_forever()
