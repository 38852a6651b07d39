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
        ([{"role": "user", "content": [{"type": "image_url"}]}], {}, "'image_url', and only text"),
        ([{"role": "user", "content": 5}], {}, "must be text"),
    ],
)
def test_bad_prompts(prompt, options, cause):
    with pytest.raises(InputError, match=cause):
        generate(Toy("abc"), prompt, **options)


@pytest.mark.full
@pytest.mark.parametrize("name", ["smol", "gguf_model", "native_model", "native_gguf"])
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


def as_turns(*turns):
    return [{"role": role, "content": content} for role, content in turns]


EVERY_ROLE = "{% for m in messages %}[{{ m.role }}] {{ m.content }} {% endfor %}"
DROPS_OTHERS = EVERY_ROLE.replace("in messages", "in messages if m.role in ('user', 'assistant')")
REFUSES_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}" + EVERY_ROLE
SYSTEM_FIRST = "{% if messages[0].role == 'system' %}[system] {{ messages[0].content }} {% endif %}" + DROPS_OTHERS
PARTS = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]


@pytest.mark.full
@pytest.mark.parametrize("engine", ["model", "gguf"])
def test_no_message_is_dropped(tiny, engine):
    model = getattr(tiny, engine)("phi3")

    def rendered(template, *turns, system=None):
        model.tokenizer.chat_template = template
        return model.decode(model.prompt_tokens(as_turns(*turns), True, system)).removeprefix("<s>").strip()

    instructed = ("developer", "d"), ("user", "u")
    assert rendered(EVERY_ROLE, *instructed) == rendered(SYSTEM_FIRST, *instructed) == "[system] d [user] u"
    assert rendered("{# developer #}" + EVERY_ROLE, *instructed) == "[developer] d [user] u"
    assert rendered(SYSTEM_FIRST, *instructed, system="s") == "[system] s\n\nd [user] u"
    assert rendered(SYSTEM_FIRST, ("user", "u"), ("assistant", "a"), *instructed).endswith("a [user] d\n\nu")
    for template in (DROPS_OTHERS, REFUSES_SYSTEM):
        assert rendered(template, ("user", "u"), system="s") == "[user] s\n\nu"
        assert model.encode_chat("u", "s") == model.encode_chat("s\n\nu", None)
    with pytest.raises(InputError, match="would drop a tool message"):
        rendered(DROPS_OTHERS, ("user", "u"), ("tool", "t"))
    assert rendered(EVERY_ROLE, ("assistant", None), ("user", PARTS)) == "[assistant]  [user] a\nb"
