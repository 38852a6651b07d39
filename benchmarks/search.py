"""How often `ask` quotes the answer, and how often it says that there is none.

python -m benchmarks.search VAULT VAULT_QUESTIONS XQUAD_FILE [--judge MODEL]
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.questions import FITTED_ARTICLES, OWN_QUESTIONS, Question, vault_questions, xquad_questions
from benchmarks.timing import heading, line
from cuaderno import ask, load_model, read_note
from cuaderno.notebook.retrieval import Quote, index_of, joining, ranking

COLUMNS = ["first answers", "one of three", "unanswerable, says so", "answerable, says not", "first's length"]
# One signal alone, on the same passages, with no neighbours joined.
BASELINES = {
    "BM25 alone": ("words", {"BY_WORDS": {"bm25": 1.0}}),
    "embeddings alone": ("meaning", {"BY_EMBEDDING": {"cosine": 1.0}}),
    "reranker alone": ("meaning", {"BY_RERANKER": {"reranker": 1.0}}),
}
BASELINE_REFUSES = 0.1  # of the answerable questions: its threshold is set on the very questions that it is given


class Outcome(NamedTuple):
    question: Question
    quotes: list[Quote]
    found: bool


def asked(questions: list[Question], folder: Path, **options: object) -> list[Outcome]:
    results = [ask(question.text, notes=folder, **options) for question in questions]
    return [Outcome(question, result.quotes, result.found) for question, result in zip(questions, results, strict=True)]


def by_baseline(questions: list[Question], folder: Path, method: str, weights: dict) -> list[Outcome]:
    index = index_of(read_note(folder), method)
    (signal,) = next(iter(weights.values()))
    with ExitStack() as patches:
        patches.enter_context(patch.multiple(ranking, **weights))
        patches.enter_context(patch.object(joining, "_RANKS_AHEAD", 0))
        found = [index.matches(question.text, 3, rerank=signal == "reranker") for question in questions]
    best = [matches.windows[0] if matches.windows else None for matches in found]
    scores = [0.0 if window is None else window.bm25 if signal == "bm25" else window.score for window in best]
    answerable = sorted(score for score, question in zip(scores, questions, strict=True) if question.answers)
    threshold = answerable[int(BASELINE_REFUSES * len(answerable))]
    return [
        Outcome(*case[:2], case[2] >= threshold)
        for case in zip(questions, (m.quotes for m in found), scores, strict=True)
    ]


def percent(outcomes: list[Outcome], test: Callable[[Outcome], bool]) -> str:
    return f"{100 * statistics.fmean(map(test, outcomes)):.0f}%" if outcomes else "–"


def report(label: str, outcomes: list[Outcome]) -> None:
    answerable = [outcome for outcome in outcomes if outcome.question.answers]
    unanswerable = [outcome for outcome in outcomes if not outcome.question.answers]
    line(
        label,
        percent(answerable, lambda outcome: outcome.question.is_answered_in(outcome.quotes[:1])),
        percent(answerable, lambda outcome: outcome.question.is_answered_in(outcome.quotes)),
        percent(unanswerable, lambda outcome: not outcome.found),
        percent(answerable, lambda outcome: not outcome.found),
        round(statistics.fmean(len(outcome.quotes[0].text) for outcome in outcomes if outcome.quotes)),
    )


def on_vault(title: str, questions: list[Question], vault: Path) -> None:
    answerable = sum(bool(question.answers) for question in questions)
    heading(f"{title}: {answerable} answerable, {len(questions) - answerable} not", "method", *COLUMNS)
    for label, (method, weights) in BASELINES.items():
        report(label, by_baseline(questions, vault, method, weights))
    for method in ("words", "meaning"):
        report(method, asked(questions, vault, method=method))


def on_xquad(file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        articles = xquad_questions(file, Path(folder))
        del articles[FITTED_ARTICLES]
        questions = [question for article in articles for question in article]
        heading(f"XQuAD: {len(questions) // 2} questions on articles that nothing was fitted on", "method", *COLUMNS)
        for language in ("spanish", "english"):
            in_language = [question for question in questions if question.kind == language]
            report(f"BM25 alone, {language}", by_baseline(in_language, Path(folder), *BASELINES["BM25 alone"]))
            for method in ("words", "meaning"):
                report(f"{method}, {language}", asked(in_language, Path(folder), method=method))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("vault", "questions", "xquad"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--judge", help="measure only this open model as a judge")
    arguments = parser.parse_args()
    questions = vault_questions(arguments.questions, arguments.vault)
    if arguments.judge:
        judge = load_model(arguments.judge)
        heading("With a judge", "judge", *COLUMNS)
        report(arguments.judge, asked(questions, arguments.vault, method="meaning", judge=judge))
        return
    on_vault("Questions that nothing was fitted on", questions, arguments.vault)
    on_vault(
        "The questions that the weights were fitted on",
        vault_questions(OWN_QUESTIONS, arguments.vault),
        arguments.vault,
    )
    on_xquad(arguments.xquad)


if __name__ == "__main__":
    main()
