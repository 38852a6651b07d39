"""What is refused when vLLM admits a request. An error there fails that request; a later one would stop the engine."""

import inspect
from typing import Any

from cuaderno.errors import InputError
from cuaderno.integrations.vllm.arguments import PREFIX, Arguments
from cuaderno.sampling.inputs import refuse_id
from cuaderno.sampling.sampler import Sampler

COMMAND_LINE = "--logits-processors cuaderno.vllm:Processor"
# vLLM's own sampling, and the values that turn it off. A server would fill in those left out from the model's files.
TURNED_OFF: dict[str, Any] = {
    "top_p": 1.0,
    "top_k": 0,
    "min_p": 0.0,
    "repetition_penalty": 1.0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
}
_LOSSY_SPECULATION = ("synthetic", "fly")


class ExtraArgs(dict[str, Any]):
    """Without the processor, vLLM would pass over these arguments and write its greedy text.

    It copies a request just after its processors have checked it, so a copy that no check came before is an error.
    """

    was_checked = False

    def __deepcopy__(self, memo: Any) -> dict[str, Any]:
        if _config_of_admitting_engine() is None:  # the user's own copy
            return ExtraArgs(self)
        if not self.was_checked:
            raise InputError(
                'this engine lacks the sampler; make it with logits_processors=["cuaderno.vllm:Processor"]'
            )
        self.was_checked = False  # the same params may go to another engine next
        return dict(self)


def check_request(params: Any) -> None:
    """`params` are vLLM's `SamplingParams`."""
    arguments = Arguments.read(params.extra_args)
    if arguments is None:
        return
    _check_own_sampling_is_off(params)
    _check_seed(params, arguments)
    config = _config_of_admitting_engine()
    if config is not None:
        _check_against_engine(arguments.sampler, config)
    if isinstance(params.extra_args, ExtraArgs):
        params.extra_args.was_checked = True


def _check_own_sampling_is_off(params: Any) -> None:
    """It would be applied twice or not at all, depending on the setting and on vLLM's version."""
    if params.temperature not in (0, 1):
        raise InputError(f"with {PREFIX} arguments, send temperature 0, and the sampler's as {PREFIX}temperature")
    for name, off in TURNED_OFF.items():
        value = getattr(params, name)
        if value != off and (name, value) != ("top_k", -1):
            raise InputError(f"with {PREFIX} arguments, send {name} {off:g}, and the sampler's as {PREFIX}{name}")


def _check_seed(params: Any, arguments: Arguments) -> None:
    """vLLM gives the i-th of `n` texts its own seed plus i, and nothing else tells them apart. So that seed is 0."""
    if params.seed not in (None, 0):
        raise InputError(f"with {PREFIX} arguments, the seed goes in {PREFIX}seed")
    if params.n > 1 and params.seed is None and arguments.seed is not None:
        raise InputError(f"n over 1 would give the same text {params.n} times; beside {PREFIX}seed, send seed 0")


def _check_against_engine(sampler: Sampler, config: Any) -> None:
    vocabulary_size = config.model_config.get_vocab_size()
    for name, ids in (("logit_bias", sampler.biased_ids), ("dry_breakers", sampler.dry_breakers or ())):
        if max(ids, default=0) >= vocabulary_size:
            refuse_id(name, max(ids), vocabulary_size)
    method = getattr(config.speculative_config, "rejection_sample_method", None)
    if method in _LOSSY_SPECULATION:
        raise InputError(f"this engine's speculation ({method}) keeps tokens that the sampler did not draw")
    if sampler.mirostat_tau is None:
        return
    # Mirostat learns from every earlier draw, so one process must make them all.
    if getattr(config.parallel_config, "enable_batch_sharded_sampling", False):
        raise InputError("mirostat_tau cannot follow a text under --enable-batch-sharded-sampling")
    if config.kv_transfer_config is not None:
        raise InputError("mirostat_tau cannot follow a text that --kv-transfer-config may hand to another engine")


def _config_of_admitting_engine() -> Any:
    """vLLM hands a processor's check only the request, so the config is read from the call that is admitting it."""
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "process_inputs" and frame.f_globals["__name__"].startswith("vllm."):
            return getattr(frame.f_locals.get("self"), "vllm_config", None)
        frame = frame.f_back
    return None
