"""The checker on summaries that people labelled: `python -m benchmarks.checker FOLDER [--fit]`.

FOLDER holds memerag_es.jsonl, ragtruth_en.jsonl and summedits_en.jsonl; docs/checker.md gives their form.
The English sets are halved by source. `--fit` reads one half alone and prints weights and thresholds; the
report reads the other half alone, and all of MEMERAG, on which nothing may be fitted.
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
from benchmarks.timing import heading, line
from cuaderno.notebook.checking import checker, entailment
from cuaderno.notes import note_from_text
from cuaderno.notes.sentences import split_sentences

TARGETS = {"memerag_es": 0.72, "ragtruth_en": 0.76, "summedits_en": 0.72}


@dataclass
class Item:
    """One labelled text. If it has several sentences, its score is the worst one's."""

    source: str
    sentences: list[str]
    label: int


def read_items(folder, name, fitting):
    for row in map(json.loads, (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        if name == "memerag_es":
            yield from (Item(row["source"], [s["text"]], s["label"]) for s in row["sentences"] if not fitting)
        elif (zlib.crc32(row["source"].encode()) % 2 == 0) != fitting:
            continue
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


def findings(item, name="entailment"):
    """None stands for a quotation."""
    judge = checker_for(item.source, name)
    return [None if judge.quotation(sentence) else judge.examine(sentence) for sentence in item.sentences]


def worst(item, name):
    results = [checker.verdict_of(found) if found else ("supported", 1.0) for found in findings(item, name)]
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


def report(folder):
    rates = []
    heading("Ranking", "set", "items (true)", "checker", "AUROC", "balanced accuracy at 0.5", "AUROC target")
    for name, target in TARGETS.items():
        items = list(read_items(folder, name, fitting=False))
        labels = np.array([item.label for item in items], bool)
        for kind in ("entailment", "overlap", "shared word pairs"):
            results = [worst(item, kind) if kind in checker.CHECKERS else ("", shared_pairs(item)) for item in items]
            verdicts, scores = map(np.array, zip(*results, strict=True))
            measures = [with_interval(measure, items, labels, scores) for measure in (auroc, balanced_accuracy)]
            met = f"{target}: {'met' if auroc(labels, scores) >= target else 'MISSED'}" if kind == "entailment" else ""
            line(name, f"{len(items)} ({labels.sum()})", kind, *measures, met)
            if kind in checker.CHECKERS:
                passed, failed = verdicts == "supported", np.isin(verdicts, ["not_found", "contradicted"])
                shares = labels[passed], failed[labels], passed[labels], failed[~labels]
                rates.append((name, kind, *(f"{s.mean():.0%} of {len(s)}" if len(s) else "–" for s in shares)))
    columns = "passed, and are true (≥ 90%)", "true, and fail (≤ 10%)", "true, and pass (≥ 50%)", "false, and fail"
    heading("Verdicts", "set", "checker", *columns)
    for row in rates:
        line(*row)


def fit(folder):
    """A logistic model in which each set, and each label within it, weighs the same."""
    sets = []
    for name in ("ragtruth_en", "summedits_en"):
        pairs = [
            (item, [f for f in findings(item) if f and f.features]) for item in read_items(folder, name, fitting=True)
        ]
        tables = [
            np.array([[f.features[key] for key in checker.WEIGHTS] for f in found]) for _, found in pairs if found
        ]
        sets.append(
            (tables, np.array([item.label for item, found in pairs if found], bool), [item for item, _ in pairs])
        )

    def loss(weights):
        total = 0.02 * (weights[:-1] ** 2).sum()
        for tables, labels, _ in sets:
            odds = np.array([(table @ weights).min() for table in tables])
            total -= np.log(expit(odds[labels])).mean() + np.log(expit(-odds[~labels])).mean()
        return total

    checker.WEIGHTS.update(
        zip(list(checker.WEIGHTS), minimize(loss, list(checker.WEIGHTS.values())).x.round(2).tolist(), strict=True)
    )
    print("WEIGHTS =", checker.WEIGHTS)
    heading(
        "On the fitting half: RAGTruth, SummEdits",
        "score",
        "at or over it, true",
        "true, at or over it",
        "true, overlap under it",
    )
    scored = []
    for _, _, items in sets:
        results = [[(checker.verdict_of(f)[1], f.overlap) if f else (1, 1) for f in findings(item)] for item in items]
        scored.append(
            (np.array([item.label for item in items], bool), *np.array([np.min(r, axis=0) for r in results]).T)
        )
    for bar in np.arange(0.15, 0.96, 0.05):
        cells = [(labels[s >= bar], s[labels] >= bar, overlap[labels] < bar) for labels, s, overlap in scored]
        line(
            f"{bar:.2f}",
            *(
                ", ".join(f"{share.mean():.0%}" if len(share) else "–" for share in column)
                for column in zip(*cells, strict=True)
            ),
        )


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
        fit(options.folder) if options.fit else report(options.folder)
    finally:
        CACHE.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(known))
