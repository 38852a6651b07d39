"""A model whose logits follow from its tokens, and a scheduler that does to a batch all that vLLM may."""

import random
import zlib
from dataclasses import dataclass, field

import numpy as np

from cuaderno import Sampler

VOCABULARY = 64
TEXT_LENGTH = 14
SAMPLERS = [
    Sampler(),
    Sampler.preset("creative"),
    Sampler(top_p=0.9, repetition_penalty=1.5, dry_multiplier=1, dry_breakers=[3], no_repeat_ngram=2),
    Sampler(xtc_probability=0.5, xtc_threshold=0.05, min_p=0.02, order=["min_p", "temperature"], temperature=1.5),
    Sampler(mirostat_tau=2, mirostat_eta=0.8),
    Sampler(logit_bias={5: -np.inf, (1, 2): 4.0}, top_k=8),
]


def logits_after(tokens):
    return 2 * np.random.default_rng(zlib.crc32(bytes(tokens))).standard_normal(VOCABULARY, np.float32)


def own_text(sampler, seed, prompt):
    run = sampler.start(seed)
    for _ in range(TEXT_LENGTH):
        run.sample(logits_after(prompt + run.history))
    return run.history


def greedy_text(prompt):
    return own_text(Sampler(temperature=0), 0, prompt)


@dataclass
class Request:
    params: object
    prompt: list
    expected: list
    output: list = field(default_factory=list)
    slot: int | None = None
    read: int = 0  # how many of its tokens the model has read

    @property
    def tokens(self):
        return self.prompt + self.output


def run_roughly(engine, requests, slots, seed):
    """Reads prompts in chunks, reorders, preempts, recycles slots, and drafts tokens that are right or wrong.

    `engine.step` takes (request, position of its first row, draft) for each, and returns the tokens kept for each.
    """
    chance = random.Random(seed)
    waiting, running = list(requests), []
    while waiting or running:
        if running and chance.random() < 0.25:
            preempted = running.pop(chance.randrange(len(running)))
            engine.remove(preempted)
            waiting.insert(chance.randrange(2), preempted)
        while waiting and len(running) < slots:
            request = waiting.pop(0)
            request.read = 0
            engine.add(request)
            running.append(request)
        chance.shuffle(running)

        work = []
        for request in running:
            is_decoding = request.read == len(request.tokens) - 1 and request.output
            request.read = min(len(request.tokens), request.read + chance.choice([2, 30]))
            ahead = request.expected[len(request.output) : -1][: chance.randrange(4) if is_decoding else 0]
            draft = [token if chance.random() < 0.7 else chance.randrange(VOCABULARY) for token in ahead]
            work.append((request, request.read - 1, draft))
        for (request, _, _), kept in zip(work, engine.step(work), strict=True):
            if request.read == len(request.tokens):
                engine.commit(request, kept)
                request.output += kept
                request.read = len(request.tokens) - 1
            if len(request.output) == TEXT_LENGTH:
                running.remove(request)
                engine.remove(request)


def rows_of(work):
    """Each row's logits, slot, position and input token."""
    rows = []
    for request, position, draft in work:
        for count in range(len(draft) + 1):
            seen = request.tokens[: position + 1] + draft[:count]
            rows.append((logits_after(seen), request.slot, position + count, seen[-1]))
    return [np.array(column) for column in zip(*rows, strict=True)]
