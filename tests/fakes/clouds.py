"""The fake API as the clouds present it: their paths, bodies, framing and sign-in."""

import base64
import json
import re
import struct
import uuid
import zlib
from urllib.parse import unquote

from tests.fakes.api import Handler, events


class TokenHandler(Handler):
    """Also hands out a new access token to whoever asks."""

    def do_POST(self):
        if not self.path.endswith("/token"):
            return super().do_POST()
        self.rfile.read(int(self.headers["content-length"]))
        return self.send_json({"access_token": f"dummy-{uuid.uuid4()}", "token_type": "Bearer", "expires_in": 3600})


class VertexHandler(TokenHandler):
    def parsed(self, raw):
        body = json.loads(raw)
        assert body.pop("anthropic_version") and "model" not in body
        return body | {"model": unquote(re.search(r"/models/(.+):streamRawPredict$", self.path)[1])}


class BedrockHandler(Handler):
    def parsed(self, raw):
        body = json.loads(raw)
        assert body.pop("anthropic_version") and not body.keys() & {"model", "stream"}
        model = re.fullmatch(r"/model/(.+)/invoke-with-response-stream", self.path)[1]
        return body | {"model": unquote(model), "stream": True}

    def refuse(self, status, message, code=None, headers=None):
        self.send_json({"message": message}, status, headers)

    def stream(self, message, reply):
        frames = map(aws_frame, events(message, reply))
        self.send_chunks(frames, reply, {"content-type": "application/vnd.amazon.eventstream"})


def aws_frame(event):
    """One message of AWS's binary event stream."""
    if event["type"] == "error":
        fields, value = {":message-type": "exception", ":exception-type": "throttlingException"}, event["error"]
    else:
        fields = {":message-type": "event", ":event-type": "chunk"}
        value = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(text)) + text.encode()
        for name, text in fields.items()
    )
    payload = json.dumps(value).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
