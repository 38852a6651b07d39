"""What a call to Claude costs, from the price list that ships with genai-prices."""

from typing import Any

import genai_prices

from cuaderno.errors import InputError

_US_ONLY = 1.1  # the surcharge for inference_geo="us", which a workspace can set and genai-prices leaves out
_FRAMING_TOKENS = 200  # allowed for what the API wraps around a prompt


def _price(model: str, usage: Any) -> float:
    try:
        price = genai_prices.calc_price(usage, model, provider_id="anthropic").total_price
    except LookupError:
        price = None
    if not price and (price is None or usage.output_tokens):
        raise InputError(f"{model} has no known price, so nothing was sent; check the name, or upgrade genai-prices")
    return float(price)


def worst_case(model: str, prompt: str, max_tokens: int) -> float:
    """No token is shorter than a byte, so this bound needs no count from the API."""
    usage = genai_prices.Usage(input_tokens=len(prompt.encode()) + _FRAMING_TOKENS, output_tokens=max_tokens)
    return _price(model, usage) * _US_ONLY


def likely(model: str, prompt: str, output_tokens: int) -> float:
    return _price(model, genai_prices.Usage(input_tokens=len(prompt) // 3, output_tokens=output_tokens))


def actual(model: str, usage: Any) -> tuple[float, int, int]:
    """The cost of a reported usage, and its tokens in (cached ones included) and out."""
    response = {"model": model, "usage": usage.model_dump(exclude_none=True)}
    counted = genai_prices.extract_usage(response, provider_id="anthropic").usage
    surcharge = _US_ONLY if usage.inference_geo == "us" else 1
    return _price(model, counted) * surcharge, int(counted.input_tokens or 0), int(counted.output_tokens or 0)
