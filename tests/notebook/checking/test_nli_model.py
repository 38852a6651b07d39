import pytest

pytestmark = pytest.mark.full


def test_the_faster_attention_gives_transformers_own_logits():
    import torch
    from transformers import AutoModelForSequenceClassification

    from cuaderno.notebook.checking.judges import NLI_MODEL
    from cuaderno.notebook.checking.nli_model import NliModel

    plain = AutoModelForSequenceClassification.from_pretrained(NLI_MODEL, dtype=torch.float32)
    fast = NliModel(NLI_MODEL, torch.float32).network.cpu()
    for length in (3, 320):
        tokens = torch.randint(5, 9999, (1, length), generator=torch.manual_seed(0))
        with torch.inference_mode():
            assert torch.allclose(fast(tokens).logits, plain(tokens).logits, atol=1e-3)


def test_log_odds_need_no_float64_on_the_device():
    import torch

    from cuaderno.notebook.checking.nli_model import log_odds

    class OnAppleGpu(torch.Tensor):
        def double(self):
            raise TypeError("the MPS framework doesn't support float64")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    # In float32, the first probability would round to 1.
    logits = torch.tensor([18.0, 0.0]).as_subclass(OnAppleGpu)
    assert log_odds(logits) == pytest.approx([18, -18])
