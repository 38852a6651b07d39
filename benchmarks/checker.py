"""The checker on summaries that people labelled: `python -m benchmarks.checker FOLDER [--fit]`.

FOLDER holds memerag_es.jsonl, ragtruth_en.jsonl and summedits_en.jsonl; docs/checker.md gives their form.
The English sets are scored in ten folds, each by weights fitted on the other folds' sources. MEMERAG, on which
nothing may be fitted, is scored by the weights that ship. `--fit` prints those, and what each threshold would give.
"""

import argparse
import json
import pickle
import re
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from benchmarks.logits import CACHE
from benchmarks.timing import heading, line, verdict
from cuaderno.notebook.checking import checker, entailment, scoring
from cuaderno.notes import note_from_text
from cuaderno.text.sentences import split_sentences

FOLDS = 10
ENGLISH = ("ragtruth_en", "summedits_en")
TARGETS = {"memerag_es": 0.72, "ragtruth_en": 0.76, "summedits_en": 0.72}


@dataclass(eq=False)
class Item:
    """One labelled text. If it has several sentences, its score is the worst one's."""

    source: str
    sentences: list[str]
    label: int

    @property
    def fold(self):
        return zlib.crc32(self.source.encode()) % FOLDS


def read_items(folder, name):
    for row in map(json.loads, (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        if name == "memerag_es":
            yield from (Item(row["source"], [s["text"]], s["label"]) for s in row["sentences"])
        elif name == "summedits_en":
            yield Item(row["source"], split_sentences(row["summary"], "en"), row["label"])
        else:
            yield from ragtruth_sentences(row)


def ragtruth_sentences(row):
    """A sentence is unsupported if it touches a span that the annotators marked."""
    for paragraph in re.finditer(r"[^\n]+", row["summary"]):
        end = paragraph.start()
        for sentence in split_sentences(paragraph[0], "en"):
            found = re.compile(r"\s+".join(map(re.escape, sentence.split()))).search(row["summary"], end)
            end = found.end()
            if len(sentence.split()) >= 4 and not sentence.endswith(":"):  # not "Here is the summary:"
                marked = any(span["start"] < end and span["end"] > found.start() for span in row["spans"])
                yield Item(row["source"], [sentence], int(not marked))


@cache
def checker_for(source, name):
    return checker.Checker(note_from_text(source, plain=True), name)


@cache
def findings(item, name):
    """None stands for a quotation."""
    judge = checker_for(item.source, name)
    return [None if judge.quotation(sentence) else judge.examine(sentence) for sentence in item.sentences]


def worst(item, name, weights):
    results = [scoring.verdict_of(found, weights) if found else ("supported", 1.0) for found in findings(item, name)]
    return min(results, key=lambda result: result[1])


def shared_pairs(item):
    """The baseline: the share of a sentence's word pairs that the source has."""
    known = set(pairwise(re.findall(r"\w+", item.source.lower())))
    return min(
        np.mean([pair in known for pair in pairwise(re.findall(r"\w+", s.lower()))] or [1]) for s in item.sentences
    )


def auroc(labels, scores):
    true = labels.sum()
    return (rankdata(scores)[labels].sum() - true * (true + 1) / 2) / (true * (len(labels) - true))


def balanced_accuracy(labels, scores):
    return ((scores[labels] >= 0.5).mean() + (scores[~labels] < 0.5).mean()) / 2


def with_interval(measure, items, labels, scores):
    """A 95% bootstrap interval, resampling whole sources."""
    sources, rng = np.unique([item.source for item in items], return_inverse=True)[1], np.random.default_rng(0)
    groups = [np.flatnonzero(sources == source) for source in range(sources.max() + 1)]
    draws = (np.concatenate([groups[i] for i in rng.integers(len(groups), size=len(groups))]) for _ in range(1000))
    low, high = np.percentile([measure(labels[draw], scores[draw]) for draw in draws], [2.5, 97.5])
    return f"{measure(labels, scores):.3f} ({low:.2f}–{high:.2f})"


def fitted(sets):
    """A logistic model of the worst sentence, in which each set, and each label within it, weighs the same."""
    groups = []
    for items in sets:
        for label in (0, 1):
            found = (
                [f.features for f in findings(i, "entailment") if f and f.features] for i in items if i.label == label
            )
            tables = [[[own[key] for key in scoring.WEIGHTS] for own in sentences] for sentences in found if sentences]
            longest = max(map(len, tables))
            groups.append((2 * label - 1, np.array([(table * longest)[:longest] for table in tables])))
    spread = np.concatenate([tables[:, 0] for _, tables in groups]).std(axis=0)

    def loss(weights):
        misfit = -np.mean([np.log(expit(sign * (tables @ weights).min(axis=1))).mean() for sign, tables in groups])
        return misfit + 0.01 * ((weights * spread) ** 2).sum()

    return dict(zip(scoring.WEIGHTS, minimize(loss, np.full(len(spread), 0.01)).x.round(3).tolist(), strict=True))


def judged(sets, name, kind):
    """Each item's label, verdict and score."""
    by_fold = fold_weights(*(sets[english] for english in ENGLISH)) if name in ENGLISH else [scoring.WEIGHTS] * FOLDS
    results = [
        worst(i, kind, by_fold[i.fold]) if kind in checker.CHECKERS else ("", shared_pairs(i)) for i in sets[name]
    ]
    return np.array([item.label for item in sets[name]], bool), *map(np.array, zip(*results, strict=True))


@cache
def fold_weights(*sets):
    return [fitted([[item for item in items if item.fold != fold] for items in sets]) for fold in range(FOLDS)]


def share(flags):
    return f"{flags.mean():.1%} of {len(flags)}" if len(flags) else "–"


def report(sets):
    rates = []
    heading("Ranking", "set", "items (true)", "checker", "AUROC", "balanced accuracy at 0.5", "AUROC target")
    for name, target in TARGETS.items():
        for kind in ("entailment", "overlap", "shared word pairs"):
            labels, verdicts, scores = judged(sets, name, kind)
            measures = [with_interval(measure, sets[name], labels, scores) for measure in (auroc, balanced_accuracy)]
            met = verdict(auroc(labels, scores), least=target) if kind == "entailment" else ""
            line(name, f"{len(labels)} ({labels.sum()})", kind, *measures, met)
            if kind in checker.CHECKERS:
                passed, failed = verdicts == "supported", np.isin(verdicts, ["not_found", "contradicted"])
                rates.append(
                    (name, kind, *map(share, (labels[passed], failed[labels], passed[labels], failed[~labels])))
                )
    columns = "passed, and are true (≥ 90%)", "true, and fail (≤ 10%)", "true, and pass (≥ 50%)", "false, and fail"
    heading("Verdicts", "set", "checker", *columns)
    for row in rates:
        line(*row)


def fit(sets):
    print("WEIGHTS =", fitted([sets[name] for name in ENGLISH]))
    heading("Thresholds: RAGTruth; SummEdits", "score", "at or over it, and true", "true, and at or over it")
    scored = [judged(sets, name, "entailment") for name in ENGLISH]
    for bar in np.arange(0.2, 0.9, 0.025):
        cells = [(labels[scores >= bar], scores[labels] >= bar) for labels, _, scores in scored]
        line(f"{bar:.3f}", *("; ".join(map(share, column)) for column in zip(*cells, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    # The model's judgements are kept between runs: they take a quarter of an hour, and weights do not alter them.
    kept = CACHE / "judgements.pickle"
    known, fresh_judge = pickle.loads(kept.read_bytes()) if kept.exists() else {}, entailment.judge
    entailment.judge = lambda *pair: known.get(pair) or known.setdefault(pair, fresh_judge(*pair))
    try:
        (fit if options.fit else report)({name: tuple(read_items(options.folder, name)) for name in TARGETS})
    finally:
        CACHE.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(known))
