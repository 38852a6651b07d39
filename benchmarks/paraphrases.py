"""The checker on a student's sentences, and on spoiled ones: `python -m benchmarks.paraphrases VAULT`.

data/paraphrases.jsonl is model-labelled. Each line has a paraphrase of the sentence at one place of the vault, and a
small corruption of that paraphrase. Nothing was chosen on the lines that are `held_out`. The garbled sentences are
made here, from the vault's own.
"""

import argparse
import json
import random
from collections import defaultdict
from functools import cache
from pathlib import Path

from benchmarks import garbling, judges
from benchmarks.judges import is_for_development, share
from benchmarks.timing import heading, line, verdict
from cuaderno.notebook.checking import Checker
from cuaderno.notes import read_note

LABELLED = Path(__file__).with_name("data") / "paraphrases.jsonl"
RECALL_TARGET = 0.8
GARBLED_SENTENCES = 60


def score_paraphrases(options, checker_for):
    rows = [json.loads(text) for text in LABELLED.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row["held_out"] != options.development]
    outcomes = []
    for row in rows:
        checker = checker_for(options.vault if options.whole_vault else options.vault / row["note"])
        outcomes.append((row["language"], checker.check(row["paraphrase"]), checker.check(row["corruption"])))

    columns = "paraphrases that pass", "corruptions that pass", "of those that pass, true", "paraphrases that fail"
    heading("Paraphrases and corruptions", "language", *columns, "corruptions that fail", "target")
    for languages in (["es"], ["en"], ["es", "en"]):
        true, false = zip(*[pair for language, *pair in outcomes if language in languages], strict=True)
        true_passed, false_passed = [result.passed for result in true], [result.passed for result in false]
        precision = share([True] * sum(true_passed) + [False] * sum(false_passed))
        failures = [share([result.failed for result in results]) for results in (true, false)]
        target = verdict(sum(true_passed) / len(true), least=RECALL_TARGET)
        line(" and ".join(languages), share(true_passed), share(false_passed), precision, *failures, target)
    for _, true, false in outcomes if options.mistakes else []:
        if not true.passed:
            judges.print_mistake(True, true)
        if false.passed:
            judges.print_mistake(False, false)


def score_garbled(options, checker_for):
    rng = random.Random(0)
    sentences = [
        sentence
        for sentence in read_note(options.vault)
        if sentence.kind == "prose"
        and garbling.can_be_garbled(sentence.text)
        and is_for_development(sentence.path.relative_to(options.vault).as_posix()) == options.development
    ]
    vocabulary = garbling.vocabulary_of(sentence.text for sentence in sentences)
    results = defaultdict(list)
    for sentence in rng.sample(sentences, GARBLED_SENTENCES):
        checker = checker_for(sentence.path)
        for way in garbling.WAYS:
            text = way(sentence.text.split(), vocabulary, rng).text
            results[way.__name__].append((checker.check(text), checker.check_against(text, [sentence])))
        for other in [other for other in sentences if other.path == sentence.path and other != sentence][:1]:
            text = garbling.spliced(sentence.text.split(), other.text.split(), rng)
            results["spliced"].append((checker.check(text), checker.check_against(text, [sentence, other])))

    heading("Garbled sentences that pass", "how", "against the note", "against the sentence that it was made from")
    for name, pairs in results.items():
        line(
            name.replace("_", " "),
            *(share([result.passed for result in column]) for column in zip(*pairs, strict=True)),
        )
    for pairs in results.values() if options.mistakes else []:
        for against_the_note, _ in pairs:
            if against_the_note.passed:
                judges.print_mistake(False, against_the_note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--whole-vault", action="store_true", help="look for each paraphrase in all of the notes")
    parser.add_argument("--no-garbled", action="store_true")
    judges.add_options(parser)
    options = parser.parse_args()

    with judges.remembering_judge(options) as judge:
        checker_for = cache(lambda path: Checker(read_note(path), judge))
        score_paraphrases(options, checker_for)
        if not options.no_garbled:
            score_garbled(options, checker_for)


if __name__ == "__main__":
    main()
