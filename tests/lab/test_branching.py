import pytest
from pytest import approx

from cuaderno import Sampler
from cuaderno.lab.branching import Workbench

pytestmark = pytest.mark.full
PROMPT = "La luz del año"


@pytest.mark.parametrize(("engine", "family"), [("model", "llama"), ("model", "jamba"), ("gguf", "phi3")])
def test_a_branch_from_a_cached_prefix_is_the_one_from_scratch(tiny, engine, family):
    model = getattr(tiny, engine)(family)
    bench = Workbench(model)
    *written, _ = bench.write(bench.position(PROMPT, False, ()), Sampler(), 1, 6)
    steps = [each.step for each in written]
    position = bench.position(PROMPT, False, [(step.token, step.probability) for step in steps[:2]])
    choice = steps[2].alternatives[3].token
    *cached, ending = bench.write(position, Sampler(), 1, 4, [choice])
    *fresh, _ = Workbench(model).write(position, Sampler(), 1, 4, [choice])
    assert (cached[0].step.token, ending) == (choice, "length")
    assert [each.step.model_probability for each in cached] == approx(
        [each.step.model_probability for each in fresh], rel=1e-2
    )


def test_a_branch_and_its_attention_read_only_their_own_tokens(tiny):
    model, read = tiny.model("llama"), []
    bench, prompt = Workbench(model), PROMPT * 9
    list(bench.write(bench.position(prompt, False, ()), Sampler(), 1, 3))
    position = bench.position(prompt, False, [(7, 0.1)])
    expected = model.attention(position.tokens, 32)
    model.network.register_forward_pre_hook(
        lambda _, __, keywords: read.append(keywords["input_ids"].shape[1]), with_kwargs=True
    )
    *written, _ = bench.write(position, Sampler(), 1, 2)
    assert bench.attention(position.tokens, None, None).all_weights == approx(expected, abs=1e-5)
    assert read == [*[1] * len(written), 32]
