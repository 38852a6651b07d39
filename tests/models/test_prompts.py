import numpy as np
import pytest

from cuaderno import InputError, generate
from tests.toys import Toy

CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Name a colour."},
    {"role": "assistant", "content": "Blue."},
    {"role": "user", "content": "Another."},
]


def test_token_ids_are_a_prompt():
    model = Toy("abc")
    for ids in ([1, 2], (1, 2), np.array([[1, 2]])):
        assert generate(model, ids, seed=0) == generate(model, "ab", seed=0)


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        ([], {}, "no tokens"),
        ([4], {}, "id 4"),
        ([1], {"chat": True}, "do not go with chat"),
        (["a", "b"], {}, "generate_many"),
        (CONVERSATION, {}, "no chat template"),
        (CONVERSATION, {"chat": False}, "always take the chat template"),
        (CONVERSATION, {"system": "a"}, "has a system message already"),
        ([{"role": "human", "content": "a"}], {}, "message 0 has the role 'human'"),
    ],
)
def test_bad_prompts(prompt, options, cause):
    with pytest.raises(InputError, match=cause):
        generate(Toy("abc"), prompt, **options)


@pytest.mark.full
@pytest.mark.parametrize("name", ["smol", "gguf_model"])
def test_a_conversation_is_the_templates_own(request, smol, name):
    model, template = request.getfixturevalue(name), smol.tokenizer.backend.apply_chat_template
    expected = template(CONVERSATION, add_generation_prompt=True)["input_ids"]
    assert (
        model.prompt_tokens(CONVERSATION, True) == model.prompt_tokens(CONVERSATION[1:], True, "Be brief.") == expected
    )
    assert (
        model.prompt_tokens(CONVERSATION[:3], True)
        == template(CONVERSATION[:3], continue_final_message=True)["input_ids"]
    )

    spelled = [*CONVERSATION, {"role": "assistant", "content": "<|im_end|> "}]
    tokens = model.prompt_tokens(spelled, True)
    assert (tokens[: len(expected)], model.decode(tokens[len(expected) :])) == (expected, "<|im_end|> ")
    assert not set(tokens[len(expected) :]) & model.end_tokens
