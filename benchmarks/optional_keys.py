"""Three ways to treat a record's optional keys, on made-up texts that each leave some facts out.

`python -m benchmarks.optional_keys [MODEL]`
"""

import json
import random
import sys
from collections import Counter

from benchmarks.logits import GRANITE
from benchmarks.timing import heading, line
from cuaderno import Constraint, Sampler, generate_many, load_model

TEXTS = 30
TYPES = {"name": "string", "city": "string", "job": "string", "age": "integer", "pet": "string"}
FACTS = {
    "city": ("{} lives in {}.", ["Quito", "Leeds", "Tampere", "Rosario", "Porto"]),
    "job": ("{} works as a {}.", ["baker", "nurse", "surveyor", "translator"]),
    "age": ("{} is {} years old.", range(24, 67)),
    "pet": ("{} has a {}.", ["cat", "parrot", "dog", "rabbit"]),
}
OUTCOMES = ("right", "wrong", "lost", "left out", "invented")
FLAGGED_FROM = 1  # bits, of an invented value
LEAVE_OUT = "Leave out what the text does not say."
USE_NULL = "Use null for what the text does not say."


def people():
    """Each text, with the record that it states."""
    rng = random.Random(0)
    for _ in range(TEXTS):
        record = {"name": rng.choice(["Rosa", "Irene", "Pavel", "Nadia", "Omar", "Lucía"])}
        sentences = []
        for key in rng.sample(list(FACTS), rng.randint(2, len(FACTS))):
            sentence, values = FACTS[key]
            record[key] = rng.choice(values)
            sentences.append(sentence.format(record["name"], record[key]))
        yield " ".join(sentences), record


def designs(keys):
    """Each one's constraint, and what its prompt says of a missing fact."""
    schema = {"type": "object", "properties": {key: {"type": TYPES[key]} for key in keys}}
    one_line = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    in_order = schema | {"additionalProperties": False, "x-guidance": one_line}
    each_in_turn = {"properties": {key: {"type": [TYPES[key], "null"]} for key in keys}, "required": keys}
    return {
        "the schema's order": (Constraint.grammar(f"start: %json {json.dumps(in_order)}"), LEAVE_OUT),
        "any order": (Constraint.json(schema), LEAVE_OUT),
        "each in turn, or null": (Constraint.json(each_in_turn), USE_NULL),
    }


def outcome(written, stated):
    is_empty = written in (None, "")
    if stated is None:
        return "left out" if is_empty else "invented"
    if is_empty:
        return "lost"
    return "right" if str(written).lower() == str(stated).lower() else "wrong"


if __name__ == "__main__":
    model = load_model(sys.argv[1] if sys.argv[1:] else GRANITE, dtype="float32")
    texts, records = zip(*people(), strict=True)
    heading(f"{TEXTS} records of {len(TYPES)} optional keys", "the schema's keys", "design", *OUTCOMES, "flagged")
    for order, keys in (("alphabetical", sorted(TYPES)), ("as in the prompt", list(TYPES))):
        for design, (constraint, advice) in designs(keys).items():
            prompts = [f"Extract as JSON with keys {', '.join(TYPES)}. {advice}\n\n{text}" for text in texts]
            results = generate_many(model, prompts, Sampler(temperature=0), constraint=constraint, max_tokens=80)
            counts = Counter()
            for (result,), record in zip(results, records, strict=True):
                written = json.loads(result.text) if result.finish_reason == "end" else {}
                for key in TYPES:
                    name = outcome(written.get(key), record.get(key))
                    counts[name] += 1
                    counts["flagged"] += name == "invented" and result.field_bits.get(key, 0) > FLAGGED_FROM
            flagged = counts["flagged"] if constraint.kind == "json" else "–"  # only JSON has fields
            line(order, design, *(counts[name] for name in OUTCOMES), flagged)
