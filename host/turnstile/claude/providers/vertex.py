"""Google Cloud's Vertex AI."""

import json
import os
from types import MappingProxyType

import anthropic
import google.auth
from google.auth.exceptions import GoogleAuthError

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.claude.providers.provider import Provider, address, client_options

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Vertex(Provider):
    """Reaches Vertex AI with Google's application default credentials."""

    name = "vertex"
    sign_in = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."
    credential_errors = (GoogleAuthError,)
    server_tools = MappingProxyType(
        {"web_search": {"type": "web_search_20250305", "name": "web_search"}, "web_fetch": None, "code_execution": None}
    )

    def __init__(self, base_url: str | None) -> None:
        if not (region := os.environ.get("CLOUD_ML_REGION")):
            raise UsageError("Vertex needs a region. Set CLOUD_ML_REGION, for example to global, us or eu.")
        token = self._cloud_key("CLAUDE_CODE_SKIP_VERTEX_AUTH")
        credentials = own_project = None
        if not token:
            try:
                credentials, own_project = google.auth.default(scopes=SCOPES)
            except GoogleAuthError as error:
                raise UsageError(f"Vertex has no credentials: {error.args[0]} {self.sign_in}") from error
            self.credentials = "Google's application default credentials"
        if not (project := os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID") or own_project):
            raise UsageError("Vertex needs a project. Set ANTHROPIC_VERTEX_PROJECT_ID.")
        self.client = anthropic.AsyncAnthropicVertex(
            region=region,
            project_id=project,
            access_token=token,
            credentials=credentials,
            base_url=address(base_url, "ANTHROPIC_VERTEX_BASE_URL"),
            **client_options(),
        )

    def payload(self, body: bytes) -> Json:
        return {"body": json.loads(body)}  # The client moves the model from the body to the path.
