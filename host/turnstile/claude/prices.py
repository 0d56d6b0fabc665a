"""What a reply costs."""

import re
from contextlib import suppress
from functools import cache

import genai_prices

from turnstile.base.wire import Json, prompt_tokens
from turnstile.config.settings import Price


def cost(model_id: str, usage: Json, price: Price | None = None) -> float | None:
    """In dollars, at `price` or else the listed one. None if the model has no known price."""
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    output = usage.get("output_tokens") or 0
    if price:
        return (
            (usage.get("input_tokens") or 0) * price.input
            + read * (price.input if price.cache_read is None else price.cache_read)
            + written * (price.input if price.cache_write is None else price.cache_write)
            + output * price.output
        ) / 1_000_000
    counts = genai_prices.Usage(
        input_tokens=prompt_tokens(usage),
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=(usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
        web_searches=(usage.get("server_tool_use") or {}).get("web_search_requests"),
        output_tokens=output,
    )
    for seller, name in _listings(model_id):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(counts, name, provider_id=seller).total_price)
    return None


@cache
def is_listed(model_id: str) -> bool:
    """Kept, since each round asks twice and a look-up is slow."""
    return cost(model_id, {}) is not None


def _listings(model_id: str) -> list[tuple[str, str]]:
    """Where to look a model up. Bedrock has rates of its own, and Anthropic's stand in for any that are not listed."""
    name = model_id.rpartition("/")[2]  # Gateways put a provider before the name, and an ARN its account.
    if bedrock := re.search(r"anthropic\.(.+?)(-v\d+(:\w+)*)?$", name):
        return [("aws", name), ("anthropic", bedrock[1])]
    return [("anthropic", name)]


def uncached(usage: Json) -> Json:
    """The same request's usage, had there been no cache."""
    return {**usage, "input_tokens": prompt_tokens(usage)} | dict.fromkeys(
        ("cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation")
    )
