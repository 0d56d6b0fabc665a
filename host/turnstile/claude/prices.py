"""What a reply costs."""

from collections.abc import Mapping

import genai_prices

from turnstile.base.wire import Json, prompt_tokens
from turnstile.config.settings import Price


def cost(model: str, usage: Json, overrides: Mapping[str, Price]) -> float | None:
    """In dollars, or None if the model has no known price."""
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    output = usage.get("output_tokens") or 0
    if price := overrides.get(model):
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
    try:
        # Gateways often put the provider before the name.
        return float(genai_prices.calc_price(counts, model.rpartition("/")[2], provider_id="anthropic").total_price)
    except (LookupError, ValueError):
        return None


def uncached(usage: Json) -> Json:
    """The same request's usage, had there been no cache."""
    return {**usage, "input_tokens": prompt_tokens(usage)} | dict.fromkeys(
        ("cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation")
    )
