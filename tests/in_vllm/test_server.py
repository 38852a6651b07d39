"""The command against vLLM's OpenAI-compatible server, on the CPU."""

import json
import sys

import pytest

from cuaderno import ask
from tests.helpers import SMOL
from tests.servers import running


@pytest.fixture(scope="module")
def server():
    start = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", SMOL, "--host", "127.0.0.1"]
    options = "--dtype float32 --enforce-eager --max-model-len 256 --logits-processors cuaderno.vllm:Processor".split()
    with running(lambda port: [*start, *options, "--port", str(port)], "/health") as url:
        yield url


def lines_of(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.mark.parametrize(
    "flags", ["--preset creative", "--mirostat-tau 3 --dry-multiplier 1 --logit-bias 28=-inf --raw"]
)
def test_a_batch_on_the_server_has_the_texts_that_it_has_here(server, cuaderno, flags):
    command = "generate", "--prompts", "-", "-n", 2, "--seed", 5, "--max-tokens", 20, "--stop", "ing", *flags.split()
    prompts = "Name a bird.\nWhy is the sea salty?\nDescribe an ant.\n"
    there = lines_of(cuaderno(*command, "--server", server, input=prompts))
    here = lines_of(cuaderno(*command, "--model", SMOL, input=prompts))
    assert len(there) == 6
    for key in ("text", "finish_reason"):
        assert [line[key] for line in there] == [line[key] for line in here]


def test_a_text_runs_to_the_end_of_the_context_and_a_longer_prompt_fails_alone(server, cuaderno):
    prompts = f"{'why ' * 300}\n{'why ' * 250}\n"
    run = cuaderno(
        "generate", "--prompts", "-", "--server", server, "--raw", "-T", 0, "--max-tokens", 999, input=prompts
    )
    too_long, cut_off = lines_of(run)
    assert ("context length" in too_long["error"], cut_off["finish_reason"], cut_off["tokens"]) == (True, "length", 6)


def test_a_schema_is_kept(server, cuaderno):
    schema = {"properties": {"age": {"enum": [30, 31]}}, "required": ["age"], "type": "object"}
    command = "generate", "Ana is 31.", "--server", server, "--schema", "-", "--preset", "stable", "--json", "--seed", 1
    assert json.loads(cuaderno(*command, input=json.dumps(schema)).stdout)["generations"][0]["value"] == {"age": 31}


def test_a_bad_setting_is_one_line_before_any_prompt(server, cuaderno):
    run = cuaderno("generate", "--prompts", "-", "--server", server, "--logit-bias", "999999=1", input="a\nb\n")
    assert (run.stdout, "outside the vocabulary" in run.stderr, run.exit_code) == ("", True, 1)


def test_the_notebook_gets_the_answers_that_it_gets_here(server, smol):
    options = {"n": 2, "seed": 1, "checker": "overlap"}
    there = ask("What is the capital of France?", SMOL, server=server, **options)
    here = ask("What is the capital of France?", smol, **options)
    assert [answer.text for answer in there.answers] == [answer.text for answer in here.answers] != []
