"""Fits the probe that spots garbled words: `python -m benchmarks.fluency FOLDER VAULT`.

It learns from sentences as people wrote them and as garbling.py spoils them. They come from xquad_es.jsonl in FOLDER,
and from the development halves of VAULT and of the English sets' sources. It rewrites checking/fluency.json.
"""

import argparse
import json
import random
from pathlib import Path

import torch

from benchmarks import garbling
from benchmarks.judges import is_for_development
from cuaderno.notebook.checking.fluency import LAYERS, PROBE
from cuaderno.notebook.checking.judges import NLI_MODEL
from cuaderno.notebook.checking.nli_model import NliModel
from cuaderno.notes import read_note
from cuaderno.text.sentences import is_finished, split_sentences

SENTENCES_PER_CORPUS = 700
SPOILED_PER_SENTENCE = 2
L2_PENALTY = 0.01
STEPS = 60
STARTING_BIAS = -3.0
LARGEST_LOG_ODDS = 30


def rows_of(path):
    return [json.loads(text) for text in path.read_text(encoding="utf-8").splitlines()]


def corpora(folder, vault):
    yield [
        sentence.text
        for sentence in read_note(vault)
        if sentence.kind == "prose" and is_for_development(sentence.path.relative_to(vault).as_posix())
    ]
    paragraphs = [paragraph["text"] for row in rows_of(folder / "xquad_es.jsonl") for paragraph in row["paragraphs"]]
    yield [sentence for paragraph in paragraphs for sentence in split_sentences(paragraph, "es")]
    sources = {row["source"] for name in ("ragtruth_en", "summedits_en") for row in rows_of(folder / f"{name}.jsonl")}
    english = (split_sentences(source, "en") for source in filter(is_for_development, sources))
    yield [sentence for sentences in english for sentence in sentences if is_finished(sentence)]


def examples(corpus, rng):
    """Each is a `Garbled`; one with no spoiled words is as it was written."""
    usable = sorted(set(filter(garbling.can_be_garbled, corpus)))
    chosen = rng.sample(usable, min(len(usable), SENTENCES_PER_CORPUS))
    vocabulary = garbling.vocabulary_of(chosen)
    for sentence in chosen:
        yield garbling.Garbled(sentence.split(), [])
        for way in rng.sample(garbling.WAYS, SPOILED_PER_SENTENCE):
            spoiled = way(sentence.split(), vocabulary, rng)
            if spoiled.spoiled:
                yield spoiled


def telling_states(model, example):
    """Those of the spoiled words, or all of a sound sentence's."""
    states, words = model.token_states(example.text, LAYERS)
    return states[[word in example.spoiled for word in words]] if example.spoiled else states


def fit(states, are_spoiled):
    """A logistic model of each sentence's oddest token, with log-sum-exp as a smooth maximum."""
    tokens = torch.cat(states)
    mean, deviation = tokens.mean(0), tokens.std(0)
    standardised = (tokens - mean) / deviation
    sentence_of_token = torch.repeat_interleave(torch.tensor([len(rows) for rows in states]))
    labels = torch.tensor(are_spoiled, dtype=torch.float32)
    weights = torch.zeros(tokens.shape[1], requires_grad=True)
    bias = torch.tensor(STARTING_BIAS, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights, bias], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        odds = (standardised @ weights + bias).clamp(max=LARGEST_LOG_ODDS).exp()
        log_odds = torch.full((len(states),), 1e-9).index_add(0, sentence_of_token, odds).log()
        value = torch.nn.functional.binary_cross_entropy_with_logits(log_odds, labels) + L2_PENALTY * weights @ weights
        value.backward()
        return value

    optimizer.step(loss)
    unscaled = weights.detach() / deviation
    return unscaled.tolist(), float(bias.detach() - unscaled @ mean)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("vault", type=Path)
    options = parser.parse_args()

    rng = random.Random(0)
    model = NliModel(NLI_MODEL)
    sentences = [example for corpus in corpora(options.folder, options.vault) for example in examples(corpus, rng)]
    states = [telling_states(model, example) for example in sentences]
    weights, bias = fit(states, [bool(example.spoiled) for example in sentences])
    probe = {"bias": round(bias, 4), "weights": [round(weight, 4) for weight in weights]}
    PROBE.write_text(json.dumps(probe) + "\n", encoding="utf-8")
    print(f"Fitted on {len(sentences)} sentences.")


if __name__ == "__main__":
    main()
