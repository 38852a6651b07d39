"""The notebook's three models on the runtime, beside transformers in float32."""

import numpy as np
import pytest

from cuaderno.models.ngram import SAMPLE_NOTES
from cuaderno.notebook.checking.judges import NLI_JUDGE, NLI_MODEL
from cuaderno.notebook.retrieval import meaning
from tests.made_up_models import relative_error

pytestmark = pytest.mark.full
LINES = [" ".join(line.split()) for line in SAMPLE_NOTES.read_text(encoding="utf-8").splitlines() if len(line) > 30]
# The longest are cut, and reach DeBERTa's shared buckets.
PAIRS = [(" ".join(LINES[:count]), LINES[count * 7 % 20]) for count in (1, 2, 3, 5, 8, 14, 21, 60)]


def encoder_called(name):
    if name == NLI_MODEL:
        return NLI_JUDGE._model.classifier
    return meaning.embedder() if name == meaning.EMBEDDER else meaning.reranker()


@pytest.mark.parametrize(("name", "most"), [(meaning.EMBEDDER, 0.03), (meaning.RERANKER, 0.04), (NLI_MODEL, 0.1)])
def test_results_are_those_of_transformers_and_the_same_bits_in_any_batch(name, most):
    import torch
    from transformers import AutoModel, AutoModelForSequenceClassification

    from cuaderno.models.transformers.hub import pretrained

    encoder, embeds = encoder_called(name), name == meaning.EMBEDDER
    texts = [encoder.tokenizer.encode(*pair).ids for pair in PAIRS]
    network = pretrained(AutoModel if embeds else AutoModelForSequenceClassification, name, dtype=torch.float32)
    with torch.inference_mode():
        outputs = [network(torch.tensor([tokens]))[0][0].numpy() for tokens in texts]
    together = encoder.run(texts)
    assert relative_error(together, np.stack([output[0] if embeds else output for output in outputs])) < most
    assert np.array_equal(together, np.concatenate([encoder.run([tokens]) for tokens in texts[::-1]])[::-1])


def test_the_rerankers_own_tokenizer_gives_what_the_shared_one_does():
    from cuaderno.models.native.encoders import Reranker

    own, shared = Reranker(meaning.RERANKER).tokenizer, meaning.reranker().tokenizer
    assert shared is meaning.embedder().tokenizer
    assert [own.encode(*pair).ids for pair in PAIRS] == [shared.encode(*pair).ids for pair in PAIRS]
