import pytest

from cuaderno import Notice, check
from cuaderno.errors import CuadernoError
from cuaderno.notebook.checking.judges import NLI_MODEL, NliJudge
from cuaderno.notebook.checking.nli_model import log_odds
from tests.helpers import NOTE

CLAIM = "Los valores extremos afectan a la media."


def test_log_odds_keep_their_digits_near_certainty_and_stay_finite():
    assert log_odds([18.0, 0.0]) == pytest.approx([18, -18])
    assert log_odds([900.0, 0.0]) == pytest.approx([20.7, -20.7], abs=0.1)


def test_with_no_network_the_default_compares_words_and_says_so():
    with pytest.warns(Notice, match="only words are compared.*cannot be reached"):
        assert check(CLAIM, NOTE).checker == "overlap"
    with pytest.raises(CuadernoError, match="cannot be reached"):
        NliJudge().load()


@pytest.mark.full
def test_the_default_judge_runs_on_the_runtime_and_knows_a_claim_that_it_cut():
    judge = NliJudge(NLI_MODEL)
    assert judge.judge(NOTE * 9, CLAIM).read_whole_claim
    assert not judge.judge(NOTE, CLAIM * 60).read_whole_claim
    assert judge.identity.endswith("native int8")


@pytest.mark.full
def test_a_judge_of_another_architecture_goes_through_transformers(tiny, tmp_path):
    from transformers import BertConfig, BertForSequenceClassification

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    network = BertForSequenceClassification(BertConfig(**sizes, id2label={0: "neutral", 1: "ENTAILMENT"}))
    network.classifier.weight.data.zero_()
    network.classifier.bias.data[1] = 6.0
    network.save_pretrained(tmp_path)
    tiny.tokenizer.save_pretrained(tmp_path)
    judge = NliJudge(str(tmp_path))
    assert judge.judge(NOTE, CLAIM).entailment == pytest.approx(6)
    assert "native" not in judge.identity
