"""Whether finished texts fit real schemas, as the jsonschema package judges them.

`python -m benchmarks.schemas FILE`, where each line of the file is {"id": ..., "schema": ...}.
"""

import json
import sys
import warnings
from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np

from benchmarks.gguf_files import gguf_of
from benchmarks.logits import GRANITE
from benchmarks.timing import heading, line
from cuaderno import Constraint, InputError, Notice, Sampler, generate_many, load_model
from cuaderno.models import LanguageModel, Prediction

RANDOM_TEXTS = 10


class RandomBytes(LanguageModel):
    """Any byte. It leans towards closing what is open, or few texts would end."""

    end_tokens = (255,)  # no UTF-8 has this byte
    vocabulary_size = 256

    def __init__(self):
        self._logits = np.zeros(256)
        self._logits[list(b'"]},')] = [4.0, 3.0, 1.0, 1.0]
        self._logits[255] = 3.0

    def encode(self, text):
        return [0]

    def token_bytes(self, token):
        return bytes([token])

    def decode(self, tokens):
        return bytes(tokens).decode(errors="replace")

    def predict(self, tokens):
        return Prediction(self._logits)


def accepted(records):
    constraints, refusals = {}, Counter()
    for record in records:
        try:
            constraints[record["id"]] = Constraint.json(record["schema"])
        except InputError as error:
            refusals[str(error).split(": ", 1)[-1][:70]] += 1
    heading(f"Refused: {refusals.total()} of {len(records)}", "why", "schemas")
    for cause, count in refusals.most_common():
        line(cause, count)
    return constraints


def judge(name, results, schemas):
    outcomes = Counter()
    for (identifier, schema), texts in zip(schemas.items(), results, strict=True):
        kind = jsonschema.validators.validator_for(schema)
        validator = kind(schema, format_checker=kind.FORMAT_CHECKER)
        for text in texts:
            error = next(validator.iter_errors(text.value), None) if text.finish_reason == "end" else None
            outcomes["invalid" if error else text.finish_reason] += 1
            if error:
                print(f"{identifier}: {error.message:.200}", file=sys.stderr)
    line(name, outcomes.total(), *(outcomes[outcome] for outcome in ("end", "invalid", "length", "blocked")))


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    records = [json.loads(text) for text in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    constraints = accepted(records)
    schemas = {record["id"]: record["schema"] for record in records if record["id"] in constraints}
    options = {"constraint": list(constraints.values()), "seed": 0, "alternatives": 0}

    heading("Texts", "model", "texts", "finished and valid", "finished and invalid", "cut off", "blocked")
    judge(
        "random bytes",
        generate_many(RandomBytes(), [""] * len(schemas), n=RANDOM_TEXTS, max_tokens=2000, **options),
        schemas,
    )
    if "toy" not in sys.argv[2:]:
        prompts = [f"Write a short example of JSON for this schema: {json.dumps(one):.300}" for one in schemas.values()]
        results = generate_many(
            load_model(gguf_of(GRANITE)), prompts, Sampler(temperature=0.7), max_tokens=200, **options
        )
        judge("granite-4.0-350m, Q8_0", results, schemas)
