import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

from cuaderno import NGramModel, Sampler, generate, lab, score
from cuaderno.language import LANGUAGES, catalogue
from tests.helpers import LOGITS, WORDS


def test_inspect_keeps_cut_tokens_in_view():
    result = lab.inspect(LOGITS, Sampler(temperature=2, top_k=2), labels=WORDS)
    frame = result.to_frame()
    assert (list(frame.index), list(frame.columns)) == (WORDS, ["model", "temperature", "top_k"])
    assert frame.loc["dibujo"].round(3).tolist() == [0.028, 0.083, 0]
    assert result.cumulative().cuts == {"top_k": 2}
    assert result.perplexity == approx(2**result.entropy)


def test_several_temperatures_give_table_2():
    frame = lab.inspect(LOGITS, labels=WORDS, temperatures=[0.2, 0.5, 1, 2]).to_frame()
    assert frame.loc["cuaderno"].round(3).to_dict() == {
        "T = 0.2": 0.993,
        "T = 0.5": 0.826,
        "T = 1": 0.559,
        "T = 2": 0.372,
    }


def test_a_token_that_a_bias_lifts_is_shown():
    assert lab.inspect(LOGITS, Sampler(logit_bias={4: 9}), WORDS, top=1).labels == ["cuaderno", "dibujo"]


@pytest.mark.parametrize(
    ("logits", "note"), [([3, -np.inf], "Only one"), ([1, 1, 1], "equally likely"), ([2, 1], "top_k changes nothing")]
)
def test_inspect_says_when_a_setting_can_change_nothing(logits, note):
    assert note in str(lab.inspect(logits, Sampler(temperature=0.5, top_k=9)))


def test_compare_gives_table_3():
    result = lab.compare(LOGITS, labels=WORDS, rng=2026)
    assert result.to_frame().loc["vivo"].tolist() == [0, 256, 211, 204]
    assert [s.distinct for s in result.strategies] == [1, 2, 4, 5]
    assert "744 (731)" in result._repr_html_()


def test_whole_texts_show_that_greedy_repeats():
    greedy, *_, pure = lab.compare_texts(NGramModel.from_notes(), n=5, rng=0, max_tokens=43).strategies
    assert (greedy.repetition, greedy.mean_entropy) == (approx(37 / 40), 0)
    assert pure.repetition < 0.1 < 0.7 < pure.distinct_ngrams
    assert greedy.perplexity < pure.perplexity


def test_labels_stay_text_in_html_and_plots():
    labels = ["<script>", r"$\broken{$", "\x1b[31m", "a\nb", "[red]"]
    result = lab.inspect(LOGITS, Sampler(top_p=0.9), labels)
    assert "<script>" not in result._repr_html_()
    assert "\x1b" not in str(result)
    assert "[red]" in str(result)
    ax = result.plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_xticklabels()][:2] == labels[:2]
    assert [bar.get_height() for bar in ax.patches[5:]] == approx(result.distribution)


@pytest.mark.parametrize("size", [1, 5, 100_000])
def test_the_cumulative_curve_reaches_one_at_any_size(size):
    result = lab.inspect(np.random.default_rng(0).normal(size=size), Sampler(top_p=0.5))
    assert result.plot(Figure().subplots(), "cumulative").lines[0].get_xydata()[-1] == approx([size, 1])


def test_texts_plot_a_bar_for_each_token():
    model = NGramModel.from_notes()
    (text,) = generate(model, rng=1)
    assert [bar.get_height() for bar in text.plot(Figure().subplots()).patches][-1] == text.steps[-1].entropy
    assert len(score(model, "la luz zzz").plot(Figure().subplots()).patches) == 4


def test_every_label_exists_in_both_languages_with_the_same_blanks():
    import string

    for key, texts in catalogue().items():
        blanks = [{part[1] for part in string.Formatter().parse(texts[lang])} - {None} for lang in LANGUAGES]
        assert blanks[0] == blanks[1], key
