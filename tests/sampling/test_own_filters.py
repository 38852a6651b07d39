import dataclasses
import functools
import json

import numpy as np
import pytest
from pytest import approx

from cuaderno import InputError, NGramModel, Notice, Sampler, generate, lab, softmax
from cuaderno.models import Prediction
from tests.helpers import LOGITS


def drop_best(logits, history):
    logits[logits.argmax()] = -np.inf
    return logits


def test_a_filter_runs_after_the_cuts_and_before_max_entropy():
    logits = np.array(LOGITS)
    trace = Sampler(temperature=2, top_k=3, filters=[drop_best], max_entropy=0.5).trace(logits)
    assert list(trace) == ["model", "temperature", "top_k", "drop_best", "max_entropy"]
    assert trace["drop_best"] == approx([0, *softmax([1.0, 0.5], 2), 0, 0])
    assert logits.tolist() == LOGITS


def test_order_names_a_filter():
    sampler = Sampler(top_k=2, filters=[drop_best], order=["drop_best"])
    assert np.flatnonzero(sampler.distribution(LOGITS)).tolist() == [1, 2]
    step = sampler.step(np.float32(LOGITS), np.random.default_rng(0))
    assert (step.kept, step.kept_mass) == (2, approx(softmax(LOGITS)[1:3].sum()))
    assert set(sampler.sample(LOGITS, size=99)) == set(sampler.sample([LOGITS] * 99)) == {1, 2}


def test_what_a_filter_is_given():
    seen = []

    def watch(logits, history):
        seen.append((logits.tolist(), history.tolist()))
        return logits

    sampler = Sampler(temperature=0.5, filters=[watch])
    sampler.sample([1, 2])
    sampler.start(history=[1]).sample([1, 2], ids=[2, 0])
    assert seen == [([2, 4], []), ([4, -np.inf, 2], [1])]


def test_a_filter_sees_the_ngram_models_whole_vocabulary():
    model = NGramModel.from_texts(["El gato come.", "El perro come."])

    def no_dogs(logits, history):
        logits[model.vocabulary.index("perro")] = -np.inf
        return logits

    assert {text.text for text in generate(model, "", Sampler(filters=[no_dogs]), n=20, seed=0)} == {"el gato come"}


def test_a_filter_that_blocks_a_text_says_so():
    with pytest.warns(Notice, match=r"order=\['drop_best'\]"):
        (text,) = generate(NGramModel.from_notes(), "", Sampler(temperature=0, filters=[drop_best]))
    assert text.finish_reason == "blocked"


def test_settings_come_back_from_json():
    sampler = Sampler(logit_bias={1: 5, (2, 3): -1}, top_k=2)
    assert Sampler(**json.loads(json.dumps(sampler.described()))) == sampler


def test_every_filter_has_a_name_of_its_own():
    sampler = Sampler(filters=[drop_best, functools.partial(drop_best), lambda logits, history: logits])
    shown = lab.inspect(LOGITS, sampler)
    assert list(shown.stages) == ["model", "drop_best", "drop_best_2", "<lambda>"]
    assert json.loads(json.dumps(shown.to_dict()))["settings"] == {"filters": list(shown.stages)[1:]}
    assert Sampler(**sampler.to_dict()) == sampler


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda logits: logits * np.nan, "returned nan for id 0"),
        (lambda logits: logits[:2], r"returned shape \(2,\)"),
        (lambda logits: None, "returned None"),
        (lambda logits: logits > 0, "returned bools"),
        (lambda logits: "text", "did not return logits"),
        (lambda logits: logits - np.inf, "dropped them all"),
    ],
)
def test_a_bad_result_names_the_filter(result, cause):
    def faulty(logits, history):
        return result(logits)

    with pytest.raises(InputError, match=f"the filter faulty {cause}"):
        Sampler(filters=[faulty]).sample(LOGITS)


def test_a_subclass_is_never_silently_ignored():
    class Overriding(Sampler):
        def distribution(self, logits, **options):
            return softmax(logits)

    class Cool(Sampler):
        temperature = 0.5

    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Declared(Sampler):
        top_k: int = 1

    with pytest.raises(InputError, match=r"overrides distribution.*filters=\[f\]"):
        Overriding()
    with pytest.raises(InputError, match="sets temperature as a class attribute"):
        Cool()
    assert Declared().sample(LOGITS) == 0


@pytest.mark.parametrize(
    ("keyword", "hint"), [("topk", "did you mean top_k"), ("sequence_bias", "logit_bias"), ("seed", "start")]
)
def test_a_mistyped_setting_gets_a_suggestion(keyword, hint):
    with pytest.raises(TypeError, match=f"Sampler has no keyword '{keyword}'.*{hint}"):
        Sampler(**{keyword: 1})
    with pytest.raises(TypeError, match=hint):
        Sampler().replace(**{keyword: 1})


def test_a_prediction_is_taken_as_it_is():
    prediction, greedy = Prediction(np.array([0.0, 1.0]), np.array([7, 3])), Sampler(temperature=0)
    assert (
        greedy.step(prediction).token == greedy.sample(prediction) == greedy.start(seed=1).step(prediction).token == 3
    )
