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
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from benchmarks.logits import CACHE
from benchmarks.timing import heading, line, verdict
from cuaderno.notebook.checking import Checker, checker_name, open_judge, scoring
from cuaderno.notes import note_from_text
from cuaderno.text.sentences import split_sentences

AUROC_TARGETS = {"memerag_es": 0.72, "ragtruth_en": 0.76, "summedits_en": 0.72}
ENGLISH_SETS = ("ragtruth_en", "summedits_en")
FOLDS = 10
BOOTSTRAP_DRAWS = 1000
L2_PENALTY = 0.01
STARTING_WEIGHT = 0.01
MIN_SENTENCE_WORDS = 4


class CachingJudge:
    """Keeps another judge's judgements between runs: they take a quarter of an hour, and weights do not alter them."""

    def __init__(self, judge):
        judge.load()  # a model has no identity until it is downloaded
        self.identity = judge.identity
        self._judge = judge
        self._path = CACHE / f"judgements-{zlib.crc32(self.identity.encode()):08x}.pickle"
        self._known = pickle.loads(self._path.read_bytes()) if self._path.exists() else {}

    def load(self):
        self._judge.load()

    def judge(self, premise, claim):
        if (premise, claim) not in self._known:
            self._known[premise, claim] = self._judge.judge(premise, claim)
        return self._known[premise, claim]

    def save(self):
        CACHE.mkdir(exist_ok=True)
        self._path.write_bytes(pickle.dumps(self._known))


@dataclass
class Item:
    """One labelled text. If it has several sentences, its score is the worst one's."""

    source: str
    sentences: list[str]
    is_true: bool
    findings: dict = field(default_factory=dict)  # by checker: those of each sentence that is not a quotation

    @property
    def fold(self):
        return zlib.crc32(self.source.encode()) % FOLDS


class Results(NamedTuple):
    """Arrays with an entry for each item."""

    labels: np.ndarray
    verdicts: np.ndarray
    scores: np.ndarray


def read_items(folder, name):
    for text in (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(text)
        if name == "memerag_es":
            for sentence in row["sentences"]:
                yield Item(row["source"], [sentence["text"]], bool(sentence["label"]))
        elif name == "summedits_en":
            yield Item(row["source"], split_sentences(row["summary"], "en"), bool(row["label"]))
        else:
            yield from ragtruth_sentences(row)


def ragtruth_sentences(row):
    """A sentence is false if it touches a span that the annotators marked."""
    for paragraph in re.finditer(r"[^\n]+", row["summary"]):
        end = paragraph.start()
        for sentence in split_sentences(paragraph[0], "en"):
            words = sentence.split()
            with_any_spacing = re.compile(r"\s+".join(map(re.escape, words)))
            start, end = with_any_spacing.search(row["summary"], end).span()
            if len(words) >= MIN_SENTENCE_WORDS and not sentence.endswith(":"):  # not "Here is the summary:"
                marked = any(span["start"] < end and span["end"] > start for span in row["spans"])
                yield Item(row["source"], [sentence], not marked)


@cache
def checker_for(source, judge):
    return Checker(note_from_text(source, plain=True), judge)


def examine(items, judge):
    for item in items:
        checker = checker_for(item.source, judge)
        claims = [sentence for sentence in item.sentences if not checker.quotations.find(sentence)]
        item.findings[checker_name(judge)] = [checker.examine(claim) for claim in claims]


def results_of(items, checker, weights_by_fold):
    """Each item's verdict and score are those of its worst sentence. Quotations count as supported."""
    worst = []
    for item in items:
        outcomes = [scoring.verdict_of(findings, weights_by_fold[item.fold]) for findings in item.findings[checker]]
        worst.append(min(outcomes, key=lambda outcome: outcome[1], default=("supported", 1.0)))
    verdicts, scores = zip(*worst, strict=True)
    return Results(labels_of(items), np.array(verdicts), np.array(scores))


def labels_of(items):
    return np.array([item.is_true for item in items])


def shared_word_pairs(item):
    """The baseline: the share of a sentence's word pairs that the source has."""

    def word_pairs(text):
        return list(pairwise(re.findall(r"\w+", text.lower())))

    known = set(word_pairs(item.source))
    shares = []
    for sentence in item.sentences:
        found = [pair in known for pair in word_pairs(sentence)]
        shares.append(np.mean(found) if found else 1.0)
    return min(shares)


def feature_table(items):
    """(items, sentences, features). Repeating a short item's sentences fills its rows and leaves its worst as it is."""
    tables = []
    for item in items:
        judged = [findings.features for findings in item.findings["entailment"] if findings.features is not None]
        if judged:
            tables.append([[getattr(features, name) for name in scoring.WEIGHTS] for features in judged])
    most_sentences = max(map(len, tables))
    return np.array([np.resize(table, (most_sentences, len(scoring.WEIGHTS))) for table in tables])


def fit_weights(item_sets):
    """A logistic model of the worst sentence, in which each set, and each label within it, weighs the same."""
    groups = []
    for items in item_sets:
        groups.append((-1, feature_table(item for item in items if not item.is_true)))
        groups.append((+1, feature_table(item for item in items if item.is_true)))
    # The penalty is on the weights of standardised features, so that a feature's scale does not matter.
    deviations = np.concatenate([table[:, 0] for _, table in groups]).std(axis=0)

    def loss(weights):
        log_likelihoods = []
        for sign, table in groups:
            worst_log_odds = (table @ weights).min(axis=1)
            log_likelihoods.append(np.log(expit(sign * worst_log_odds)).mean())
        return -np.mean(log_likelihoods) + L2_PENALTY * ((weights * deviations) ** 2).sum()

    best = minimize(loss, np.full(len(deviations), STARTING_WEIGHT)).x
    return dict(zip(scoring.WEIGHTS, best.round(3).tolist(), strict=True))


def cross_validated_weights(sets):
    """For each fold, the weights fitted on the other folds of the English sets."""
    return [
        fit_weights([[item for item in sets[name] if item.fold != fold] for name in ENGLISH_SETS])
        for fold in range(FOLDS)
    ]


def auroc(labels, scores):
    """By the Mann-Whitney U statistic."""
    true = labels.sum()
    false = len(labels) - true
    return (rankdata(scores)[labels].sum() - true * (true + 1) / 2) / (true * false)


def balanced_accuracy(labels, scores):
    return ((scores[labels] >= 0.5).mean() + (scores[~labels] < 0.5).mean()) / 2


def with_interval(measure, items, scores):
    """The measure and its 95% bootstrap interval, from resampling whole sources."""
    labels = labels_of(items)
    sources, source_numbers = np.unique([item.source for item in items], return_inverse=True)
    items_by_source = [np.flatnonzero(source_numbers == number) for number in range(len(sources))]
    rng = np.random.default_rng(0)
    resampled = []
    for _ in range(BOOTSTRAP_DRAWS):
        drawn = np.concatenate([items_by_source[number] for number in rng.integers(len(sources), size=len(sources))])
        resampled.append(measure(labels[drawn], scores[drawn]))
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{measure(labels, scores):.3f} ({low:.2f}–{high:.2f})"


def share(flags):
    return f"{flags.mean():.1%} of {len(flags)}" if len(flags) else "–"


def print_report(sets):
    english_weights = cross_validated_weights(sets)
    results = {}
    for name, items in sets.items():
        weights_by_fold = english_weights if name in ENGLISH_SETS else [scoring.WEIGHTS] * FOLDS
        for checker in ("entailment", "overlap"):
            results[name, checker] = results_of(items, checker, weights_by_fold)
    print_ranking(sets, results)
    print_verdicts(results)


def print_ranking(sets, results):
    heading("Ranking", "set", "items (true)", "checker", "AUROC", "balanced accuracy at 0.5", "AUROC target")
    for name, items in sets.items():
        labels = labels_of(items)
        scores_by_checker = {
            "entailment": results[name, "entailment"].scores,
            "overlap": results[name, "overlap"].scores,
            "shared word pairs": np.array([shared_word_pairs(item) for item in items]),
        }
        for checker, scores in scores_by_checker.items():
            measures = [with_interval(measure, items, scores) for measure in (auroc, balanced_accuracy)]
            target = verdict(auroc(labels, scores), least=AUROC_TARGETS[name]) if checker == "entailment" else ""
            line(name, f"{len(labels)} ({labels.sum()})", checker, *measures, target)


def print_verdicts(results):
    columns = "passed, and are true (≥ 90%)", "true, and fail (≤ 10%)", "true, and pass (≥ 50%)", "false, and fail"
    heading("Verdicts", "set", "checker", *columns)
    for (name, checker), (labels, verdicts, _) in results.items():
        passed = verdicts == "supported"
        failed = np.isin(verdicts, ["not_found", "contradicted"])
        line(name, checker, share(labels[passed]), share(failed[labels]), share(passed[labels]), share(failed[~labels]))


def print_fit(sets):
    print("WEIGHTS =", fit_weights([sets[name] for name in ENGLISH_SETS]))
    weights_by_fold = cross_validated_weights(sets)
    results = [results_of(sets[name], "entailment", weights_by_fold) for name in ENGLISH_SETS]
    heading("Thresholds: RAGTruth; SummEdits", "score", "at or over it, and true", "true, and at or over it")
    for threshold in np.arange(0.2, 0.9, 0.025):
        precisions = [share(labels[scores >= threshold]) for labels, _, scores in results]
        recalls = [share(scores[labels] >= threshold) for labels, _, scores in results]
        line(f"{threshold:.3f}", "; ".join(precisions), "; ".join(recalls))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()

    sets = {name: list(read_items(options.folder, name)) for name in AUROC_TARGETS}
    judge = CachingJudge(open_judge("entailment"))
    try:
        for items in sets.values():
            examine(items, judge)
            examine(items, None)
    finally:
        judge.save()
    if options.fit:
        print_fit(sets)
    else:
        print_report(sets)


if __name__ == "__main__":
    main()
