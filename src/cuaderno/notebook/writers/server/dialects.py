"""How each kind of server spells the sampling settings. All that it has are sent, on or off."""

from typing import Any

from cuaderno.errors import InputError
from cuaderno.sampling.notation import flag_of
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import MOVABLE_STAGES

# Our name -> the server's name, and the value that turns it off.
_STANDARD: dict[str, tuple[str, Any]] = {
    "temperature": ("temperature", 1.0),
    "top_p": ("top_p", 1.0),
    "frequency_penalty": ("frequency_penalty", 0.0),
    "presence_penalty": ("presence_penalty", 0.0),
}
_LOCAL = _STANDARD | {"top_k": ("top_k", 0), "min_p": ("min_p", 0.0), "repetition_penalty": ("repeat_penalty", 1.0)}
DIALECTS = {
    "OpenAI-compatible": _STANDARD,
    "vLLM": _LOCAL | {"top_k": ("top_k", -1), "repetition_penalty": ("repetition_penalty", 1.0)},
    "LM Studio": {name: spelling for name, spelling in _LOCAL.items() if name != "min_p"},
    "Ollama": _LOCAL,
    "llama-server": _LOCAL
    | {
        "penalty_window": ("repeat_last_n", 1024),
        "dry_multiplier": ("dry_multiplier", 0.0),
        "dry_base": ("dry_base", None),
        "dry_allowed_length": ("dry_allowed_length", None),
        "temperature_range": ("dynatemp_range", 0.0),
        "temperature_exponent": ("dynatemp_exponent", None),
        "top_n_sigma": ("top_n_sigma", -1.0),
        "typical_p": ("typical_p", 1.0),
        "xtc_probability": ("xtc_probability", 0.0),
        "xtc_threshold": ("xtc_threshold", None),
        "min_keep": ("min_keep", 1),
    },
}
_LLAMA_STAGES = {stage: stage for stage in ("temperature", "top_n_sigma", "top_k", "top_p", "min_p", "xtc")} | {
    "typical_p": "typ_p"
}


def spelled(sampler: Sampler, kind: str) -> dict[str, Any]:
    dialect, llama = DIALECTS[kind], kind == "llama-server"
    if unsendable := [name for name in sampler.to_dict() if name not in dialect and not (llama and name == "order")]:
        taken = ", ".join(map(flag_of, dialect))
        raise InputError(f"{flag_of(unsendable[0])} cannot be sent to this server ({kind}); it takes {taken}")
    fields = {
        theirs: off if sampler.value(ours) is None else sampler.value(ours) for ours, (theirs, off) in dialect.items()
    }
    if llama:  # by itself it would apply the temperature last
        order = dict.fromkeys([*(sampler.order or ()), *MOVABLE_STAGES])
        fields |= {
            "mirostat": 0,
            "samplers": ["penalties", "dry", *(_LLAMA_STAGES[s] for s in order if s in _LLAMA_STAGES)],
        }
    return fields
