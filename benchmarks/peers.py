"""Other samplers, set up from the same keywords as ours. The tests compare results with them too."""

import ctypes

import llama_cpp as llama
import numpy as np
import torch
import transformers as hf

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_COUNTED = {"repetition_penalty": 1.0, "frequency_penalty": 0.0, "presence_penalty": 0.0}


class Unsupported(Exception):
    """The peer has no such control."""


class LlamaChain:
    """llama.cpp's own sampler chain, without a model. `vocab` is a loaded vocabulary, which only DRY needs."""

    def __init__(self, size, history=(), vocab=None, draws=True, **settings):
        self._chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        samplers = list(self._samplers(size, len(history), vocab, dict(settings)))
        if draws and "mirostat_tau" not in settings and settings.get("temperature") != 0:
            samplers.append(llama.llama_sampler_init_dist(0))
        for sampler in samplers:
            llama.llama_sampler_chain_add(self._chain, sampler)
        for token in history:
            llama.llama_sampler_accept(self._chain, int(token))
        self._ids = np.arange(size, dtype=np.int32)
        self._data = np.zeros(size, _CANDIDATE)

    @staticmethod
    def _samplers(size, window, vocab, settings):
        take = settings.pop
        if bias := take("logit_bias", None):
            entries = (llama.llama_logit_bias * len(bias))(*bias.items())
            yield llama.llama_sampler_init_logit_bias(size, len(bias), entries)
        if settings.keys() & _COUNTED.keys():
            values = [take(name, off) for name, off in _COUNTED.items()]
            yield llama.llama_sampler_init_penalties(size, take("penalty_window", window), *values)
        if multiplier := take("dry_multiplier", None):
            base, allowed = take("dry_base", 1.75), take("dry_allowed_length", 2)
            yield llama.llama_sampler_init_dry(vocab, multiplier, base, allowed, window, None, 0)
        # llama.cpp is much faster with top-k ahead of the temperature, and the result is the same.
        if k := take("top_k", None):
            yield llama.llama_sampler_init_top_k(k)
        t = take("temperature", 1.0)
        if spread := take("temperature_range", None):
            yield llama.llama_sampler_init_temp_ext(t, spread, take("temperature_exponent", 1.0))
        elif t != 1:
            yield llama.llama_sampler_init_temp(t) if t else llama.llama_sampler_init_greedy()
        if n := take("top_n_sigma", None):
            yield llama.llama_sampler_init_top_n_sigma(n)
        for name, make in (("top_p", "top_p"), ("min_p", "min_p"), ("typical_p", "typical")):
            if value := take(name, None):
                yield getattr(llama, f"llama_sampler_init_{make}")(value, 1)
        if chance := take("xtc_probability", None):
            yield llama.llama_sampler_init_xtc(chance, take("xtc_threshold", 0.1), 1, 0)
        if tau := take("mirostat_tau", None):
            yield llama.llama_sampler_init_mirostat_v2(0, tau, take("mirostat_eta", 0.1))
        if settings:
            raise Unsupported(settings)

    def fill(self, logits):
        self._data["id"], self._data["logit"] = self._ids, logits
        data = self._data.ctypes.data_as(llama.llama_token_data_p)
        self.candidates = llama.llama_token_data_array(data=data, size=len(logits), selected=-1, sorted=False)
        return ctypes.byref(self.candidates)

    def apply(self, candidates):
        llama.llama_sampler_apply(self._chain, candidates)

    def filtered(self, logits):
        """The logits after the chain, with -inf for the tokens that it dropped."""
        self.apply(self.fill(logits))
        start = (ctypes.addressof(self.candidates.data.contents) - self._data.ctypes.data) // _CANDIDATE.itemsize
        kept = self._data[start : start + self.candidates.size]
        result = np.full(len(logits), -np.inf)
        result[kept["id"]] = kept["logit"]
        return result

    def __del__(self):
        llama.llama_sampler_free(self._chain)


_PROCESSORS = {
    "logit_bias": lambda bias: hf.SequenceBiasLogitsProcessor(
        {key if isinstance(key, tuple) else (key,): value for key, value in bias.items()}
    ),
    "repetition_penalty": hf.RepetitionPenaltyLogitsProcessor,
    "no_repeat_ngram": hf.NoRepeatNGramLogitsProcessor,
    "temperature": lambda t: hf.TemperatureLogitsWarper(float(t)) if t else lambda _, scores: scores,
    "top_h": hf.TopHLogitsWarper,
    "top_k": hf.TopKLogitsWarper,
    "top_p": hf.TopPLogitsWarper,
    "min_p": hf.MinPLogitsWarper,
    "typical_p": hf.TypicalLogitsWarper,
    "epsilon": hf.EpsilonLogitsWarper,
    "eta": hf.EtaLogitsWarper,
}


class TransformersChain:
    def __init__(self, history=(), **settings):
        if settings.keys() - _PROCESSORS.keys():
            raise Unsupported(settings)
        self._processors = [make(settings[name]) for name, make in _PROCESSORS.items() if name in settings]
        self._history = torch.tensor([list(history)], dtype=torch.long)
        self._greedy = settings.get("temperature") == 0

    def filtered(self, logits):
        scores = torch.from_numpy(logits)[None]
        for processor in self._processors:
            scores = processor(self._history, scores)
        return scores[0]

    def sample(self, logits):
        scores = self.filtered(logits)
        return scores.argmax() if self._greedy else torch.multinomial(torch.softmax(scores, -1), 1)


def numpy_sample(logits, rng, temperature=1.0, top_k=None, top_p=None, min_p=None):
    """What one writes first: a float64 softmax, a full sort for each cut, and `rng.choice`."""
    if temperature == 0:
        return np.argmax(logits)
    scaled = np.asarray(logits, float) / temperature
    p = np.exp(scaled - scaled.max())
    p /= p.sum()
    if top_k:
        p[np.argsort(p)[:-top_k]] = 0
        p /= p.sum()
    if top_p:
        ranking = np.argsort(-p)
        p[ranking[np.searchsorted(p[ranking].cumsum(), top_p) + 1 :]] = 0
        p /= p.sum()
    if min_p:
        p[p < min_p * p.max()] = 0
        p /= p.sum()
    return rng.choice(len(p), p=p)
