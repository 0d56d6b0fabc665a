"""Amazon Bedrock."""

import json
import os
import re
from typing import Any

import anthropic
import boto3
from botocore.exceptions import BotoCoreError, ClientError

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.claude.providers.choice import MANTLE_SWITCH, is_switched_on
from turnstile.claude.providers.provider import Provider, address, client_options

GEOGRAPHIES = ("us-gov", "us", "eu")


class Bedrock(Provider):
    """Reaches Bedrock's runtime, or its Mantle endpoint, with AWS's usual credentials."""

    name = "bedrock"
    sign_in = "Run `aws sso login` or `aws configure`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK."
    credential_errors = (BotoCoreError, ClientError)
    server_tools = dict.fromkeys(("web_search", "web_fetch", "code_execution"))

    def __init__(self, base_url: str | None) -> None:
        self._mantle = is_switched_on(MANTLE_SWITCH)
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        self._region: str = session.region_name
        if not self._region:
            raise UsageError("Bedrock needs a region. Set AWS_REGION, or give your AWS profile one.")
        skip_switch = f"CLAUDE_CODE_SKIP_{'MANTLE' if self._mantle else 'BEDROCK'}_AUTH"
        key = self._cloud_key(skip_switch, "AWS_BEARER_TOKEN_BEDROCK")
        if not key:
            if not (found := session.get_credentials()):
                raise UsageError(f"There are no AWS credentials for Bedrock. {self.sign_in}")
            self.credentials = f"AWS ({found.method})"
        options = {"aws_region": self._region, "api_key": key, **client_options()}
        if self._mantle:
            url = address(base_url, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL")
            self.client = anthropic.AsyncAnthropicBedrockMantle(base_url=url, **options)
        else:
            url = address(base_url, "ANTHROPIC_BEDROCK_BASE_URL")
            self.client = anthropic.AsyncAnthropicBedrock(base_url=url, middleware=[_unchanged], **options)
        self.client.api_key = key  # The SDK takes an empty variable for a key.

    def model_id(self, name: str) -> str:
        """A plain name becomes the inference profile that keeps to the region's geography, where there is one."""
        if not name.startswith("claude-"):
            return name
        if self._mantle:
            return f"anthropic.{name}"
        geography = next((area for area in GEOGRAPHIES if self._region.startswith(f"{area}-")), "global")
        return f"{geography}.anthropic.{name}"

    def payload(self, body: bytes) -> Json:
        if self._mantle:
            return super().payload(body)
        fields = json.loads(body)  # The client moves the model from the body to the path.
        if re.search(r"-v\d+(:\d+)?$", fields["model"]):  # These older models do not know the SDK's API version.
            fields["anthropic_version"] = "bedrock-2023-05-31"
        return {"body": fields}


async def _unchanged(
    request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext
) -> anthropic.AsyncAPIResponse[Any]:
    """With any middleware, the client turns AWS's binary frames into the server-sent events that all others send."""
    return await call_next(request)
