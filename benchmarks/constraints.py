"""Extracting a five-field record from 20 paragraphs, beside the peers; and what a mask costs."""

import json
import statistics
import time

import numpy as np
import outlines
import transformers
import xgrammar
from llama_cpp import LlamaGrammar

from benchmarks import workloads
from benchmarks.engine import Models, padded_batch
from benchmarks.logits import GRANITE
from benchmarks.timing import heading, line, seconds, verdict
from cuaderno import Constraint, Sampler, generate_many, load_model, stream
from cuaderno.models.ngram import SAMPLE_NOTES

GREEDY = Sampler(temperature=0)
MAX_TOKENS = 96
ROUNDS = 3


def extraction(models):
    """Every contender writes one line of JSON where it can, and has its grammar ready before the clock starts."""
    conversations, answers = workloads.records()
    prompts = [models.pytorch.prompt_tokens(messages, chat=True) for messages in conversations]
    tokenizer = models.pytorch.tokenizer.backend
    constraint = Constraint.json(workloads.RECORD)

    def ours(model):
        constraint.start(model)
        options = {"constraint": constraint, "max_tokens": MAX_TOKENS, "progress": False}

        def run():
            model.forget_prefixes()
            return [texts[0].text for texts in generate_many(model, prompts, GREEDY, **options)]

        return run

    def batched(new_processor):
        def run():
            inputs = padded_batch(prompts) | {"pad_token_id": tokenizer.pad_token_id}
            tokens = models.network.generate(
                **inputs, do_sample=False, max_new_tokens=MAX_TOKENS, logits_processor=[new_processor()]
            )
            return tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

        return run

    def with_xgrammar():
        about = xgrammar.TokenizerInfo.from_huggingface(tokenizer, vocab_size=models.network.config.vocab_size)
        compiler = xgrammar.GrammarCompiler(about)
        grammar = compiler.compile_json_schema(workloads.RECORD, any_whitespace=False, separators=(", ", ": "))
        return batched(lambda: xgrammar.contrib.hf.LogitsProcessor(grammar))

    def with_outlines():
        schema = outlines.types.JsonSchema(workloads.RECORD, whitespace_pattern="[ ]?")
        processor = outlines.Generator(outlines.from_transformers(models.network, tokenizer), schema).logits_processor
        return batched(lambda: processor.reset() or processor)

    def llama_cpp_python():
        llm, grammar = models.llama(), LlamaGrammar.from_json_schema(json.dumps(workloads.RECORD), verbose=False)
        options = {"grammar": grammar, "temperature": 0, "max_tokens": MAX_TOKENS}
        return lambda: [llm.create_completion(tokens, **options)["choices"][0]["text"] for tokens in prompts]

    def measured(run):
        start = time.perf_counter()
        texts = run()
        took = time.perf_counter() - start
        pairs = zip(map(json.loads, texts), answers, strict=True)
        return took, statistics.mean(record[key] == answer[key] for record, answer in pairs for key in answer)

    heading("20 records, s", "engine", "ours", "fields right", "peer", "theirs", "fields right", "ratio", "target")
    for kind, model, peers in (
        (
            models.dtype,
            models.pytorch,
            {"transformers, xgrammar": with_xgrammar, "transformers, outlines": with_outlines},
        ),
        (models.quantisation, models.gguf, {"llama-cpp-python": llama_cpp_python}),
    ):
        for name, prepare in peers.items():
            # The machine's pace drifts, so ours runs before and after its peer.
            (before, right), (theirs, their_right), (after, _) = map(measured, (ours(model), prepare(), ours(model)))
            mine = (before + after) / 2
            ratio = theirs / mine
            line(kind, mine, f"{right:.0%}", name, theirs, f"{their_right:.0%}", ratio, verdict(ratio, least=2))


def overheads(models):
    """The model's logits are recorded first, so that only the mask and the draw are timed."""
    model, constraint = models.gguf, Constraint.json(workloads.RECORD)
    texts = []
    for messages in workloads.records()[0][:6]:
        prompt = model.prompt_tokens(messages, chat=True)
        (text,) = stream(model, prompt, GREEDY, constraint=constraint).finish()
        predictions = model.predict_each(prompt + [step.token for step in text.steps[:-1]])
        texts.append([prediction.logits for prediction in predictions][len(prompt) - 1 :])

    def per_token(sampler, with_figures):
        elapsed, count, buffer = 0.0, 0, np.empty_like(texts[0][0])
        for rows in texts:
            run, guide = sampler.start(0), constraint.start(model)
            for row in rows:
                buffer[:] = row
                start = time.perf_counter()
                if with_figures:
                    guide.step(run, buffer)
                else:
                    guide.accept(run.sample(buffer, bitmask=guide.bitmask()))
                elapsed += time.perf_counter() - start
                count += 1
        return elapsed / count * 1e6

    heading("Constraints' own costs", "case", "time", "target")
    for name, sampler in (("greedy", GREEDY), ("pure", Sampler()), ("top-p 0.9", Sampler(top_p=0.9))):
        for label, with_figures in (("mask and draw", False), ("the same with a `Step`", True)):
            took = statistics.median(per_token(sampler, with_figures) for _ in range(7))
            line(f"{label}, {name}, µs a token", took, "" if with_figures else verdict(took, most=150))
    for kind, name in ((models.dtype, models.name), (models.quantisation, models.path)):
        fresh = load_model(name, dtype=kind if kind == models.dtype else None)
        took = seconds(lambda fresh=fresh: constraint.start(fresh), 1)
        line(f"preparing the tokenizer, once, {kind}, s", took, verdict(took, most=2))

    sentences = SAMPLE_NOTES.read_text(encoding="utf-8").split(".")
    note = " ".join(f"{sentences[index % 50].strip()} ({index})." for index in range(2000))[:100_000]
    took = seconds(lambda: Constraint.quote(note).start(model).bitmask(), ROUNDS)
    line("`Constraint.quote` of 100 KB, to its first mask, s", took, verdict(took, most=0.2))


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    granite = Models(GRANITE, "float32", "Q8_0", rounds=1)
    overheads(granite)
    extraction(granite)
