import json

import pytest

from cuaderno import CuadernoError, Sampler, ask, read_note, summarize, titles
from cuaderno.notebook.writers import Reply, Writer
from tests.helpers import NOTE, SMOL

TRUE, FALSE = "Los valores extremos afectan a la media.", "La media no es sensible a los valores extremos."


class Scripted(Writer):
    """Gives these texts in turn; None is a reply that was cut off."""

    name = identity = "scripted"

    def __init__(self, *texts):
        self.texts, self.requests = texts, []

    def write(self, requests):
        texts = [self.texts[(len(self.requests) + i) % len(self.texts)] for i in range(len(requests))]
        self.requests += requests
        return [Reply(text or "A medio", "end" if text else "length", bool(text)) for text in texts]


def test_with_no_model_it_quotes_whole_sentences_in_order(note):
    summary = summarize(note, sentences=3)
    own = {(s.text, s.line) for s in read_note(note)}
    quoted = [(s.text, s.evidence[0].line) for s in summary.sentences]
    assert set(quoted) <= own
    assert quoted[0] == ("La media es una medida del centro de los datos.", 3)
    assert len({s.evidence[0].headings for s in summary.sentences}) > 1
    assert [line for _, line in quoted] == sorted(line for _, line in quoted)
    assert summary == summarize(note, sentences=3)


def test_it_leaves_out_repeats_lead_ins_and_what_the_note_denies():
    text = summarize(NOTE + "\n\nLa media es una medida del centro de los datos.", sentences=50).text
    assert text.count("medida del centro") == 1
    assert "Es falso" not in text
    assert "moda" not in text


def test_a_note_of_bullets_has_a_summary():
    assert summarize("- Fotosíntesis\n- Clorofila verde\n- Luz solar", sentences=2).text.count(".") == 2


def test_one_draft_is_stable_and_the_others_measure_agreement():
    writer = Scripted("Los pingüinos nadan.", TRUE, TRUE)
    summary = summarize(NOTE, writer, sentences=1, checker="overlap")
    assert [request.sampler for request in writer.requests] == [Sampler.preset("stable"), Sampler(), Sampler()]
    assert (summary.text, summary.agreement) == (TRUE, 1)
    assert 0 < summary.support < 1
    assert summarize(NOTE, Scripted(TRUE), drafts=1, checker="overlap").agreement is None


def test_the_store_answers_until_the_note_or_a_setting_changes(note):
    writer = Scripted(TRUE)
    first = summarize(note, writer, checker="overlap")
    note.write_text("\n" + NOTE, encoding="utf-8")
    again = summarize(note, writer, checker="overlap")
    assert (len(writer.requests), again.from_store, again.text) == (3, True, first.text)
    assert again.sentences[0].evidence[0].line == first.sentences[0].evidence[0].line + 1
    summarize(note, writer, checker="overlap", fresh=True)
    summarize(note, writer, checker="overlap", sentences=1)
    summarize(NOTE + "Y algo más.", writer, checker="overlap")
    assert len(writer.requests) == 12


def test_a_long_note_is_read_whole_and_a_cut_off_draft_is_never_used():
    sentences = [f"El tema {i} trata de la idea número {i} del curso." for i in range(60)] + ["sin puntos " * 200]
    writer = Scripted("El tema 1 trata de una idea.", None)
    writer.part_size = 900
    summary = summarize("\n\n".join(sentences), writer, drafts=1, checker="overlap")
    prompts = " ".join(request.prompt for request in writer.requests)
    assert all(sentence in prompts for sentence in sentences[:-1])
    assert prompts.count("puntos") == 200
    assert summary.unwritten_parts == list(range(1, summary.parts, 2))
    assert "A medio" not in json.dumps(summary.to_dict())
    with pytest.raises(CuadernoError, match="cut off"):
        summarize(NOTE, Scripted(None), checker="overlap")


@pytest.mark.parametrize("checker", ["overlap", pytest.param("entailment", marks=pytest.mark.full)])
def test_only_the_entailment_checker_replaces_a_sentence(checker):
    (sentence,) = summarize(NOTE, Scripted(FALSE), sentences=1, drafts=1, checker=checker).sentences
    if checker == "overlap":
        assert (sentence.text, sentence.verdict, sentence.replaced) == (FALSE, "uncertain", None)
    else:
        assert (sentence.text, sentence.verdict) == ("La media es sensible a los valores extremos.", "quoted")
        assert (sentence.replaced.text, sentence.replaced.verdict) == (FALSE, "contradicted")


def test_titles_that_only_look_different_count_once():
    writer = Scripted('1. "El centro de los datos"', "El centro del dato.", None, "**Título: Gauss y Fisher**")
    result = titles(NOTE, writer, n=3)
    assert ([t.text for t in result], result.variety) == (["El centro de los datos", "Gauss y Fisher"], 1)
    assert writer.requests[0].sampler == Sampler.preset("creative")


def test_without_a_model_titles_are_key_phrases(cuaderno, note):
    result = titles(NOTE, n=5, seed=1)
    assert (result.kind, len(result), result) == ("key_phrases", 5, titles(NOTE, n=5, seed=1))
    assert all(title.text.lower() in NOTE.lower() for title in result)
    output = cuaderno("titles", "--about", "un faro en la niebla").stdout
    assert "Frases clave" in output
    assert "Solo 2 de los 10" in output


@pytest.mark.parametrize(
    ("checker", "groups", "bits"),
    [("overlap", [2, 1, 1], 1.5), pytest.param("entailment", [3, 1], 0.811, marks=pytest.mark.full)],
)
def test_answers_are_grouped(checker, groups, bits):
    texts = (
        "Lo publicó en 1809.",
        "Lo publicó en 1819.",
        "lo publicó en 1809",
        "El método vio la luz en el año 1809.",
        None,
    )
    result = ask("¿Cuándo publicó Gauss el método?", Scripted(*texts), note=NOTE, checker=checker)
    assert (result.groups, round(result.semantic_entropy, 3), result.max_entropy) == (groups, bits, 2)
    assert "number" in result.answers[1].sentences[0].doubts
    assert (result.answers[4].text, result.answers[4].group) == ("", None)


def test_a_report_is_never_written_over_a_note_nor_read_as_one(cuaderno, note):
    refused = cuaderno("summarize", note, "-o", note)
    assert (refused.exit_code, note.read_text(encoding="utf-8")) == (2, NOTE)
    for _ in range(2):
        result = cuaderno("summarize", note.parent, "-o", report := note.with_name("resumen.md"), "--json")
        assert len(json.loads(result.stdout)["summaries"]) == 1
    assert "literal, línea 3" in report.read_text(encoding="utf-8")
    assert cuaderno("check", report, note, "--strict", "--checker", "overlap").exit_code == 0


def test_a_notes_text_stays_text_in_a_report(cuaderno, tmp_path):
    from markdown_it import MarkdownIt

    text = r"La etiqueta \<img src=x> y el enlace \[a](b) son de $<script>$ la página."
    cuaderno("summarize", "-", "-o", tmp_path / "r.md", input=text)
    page = MarkdownIt().render((tmp_path / "r.md").read_text(encoding="utf-8"))
    assert "&lt;img src=x&gt; y el enlace [a](b)" in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "¿Qué?"], "--model local"),
        (["titles"], "--about"),
        (["summarize", "-", "--top-p", "0.5"], "need --model"),
        (["summarize", "-", "--model", "local", "--effort", "low", "--checker", "overlap"], "Claude's control"),
        (["summarize", "-", "--server", "localhost:1"], "--model NAME"),
    ],
)
def test_a_mistake_says_what_to_do(cuaderno, arguments, cause):
    result = cuaderno(*arguments, input=NOTE)
    assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.full
def test_a_real_model_writes_a_checked_summary(cuaderno):
    text = "Bees make honey from nectar. They store the honey in wax combs. A hive has one queen."
    arguments = "summarize", "-", "--model", SMOL, "--seed", 1, "--json"
    first, second = (json.loads(cuaderno(*arguments, input=text).stdout)["summaries"][0] for _ in range(2))
    assert {s["verdict"] for s in first["sentences"]} <= {"quoted", "supported", "uncertain"}
    assert "honey" in first["text"]
    assert (second["text"], second["from_store"], len(first["drafts"])) == (first["text"], True, 3)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("¿Cuál es más robusta, la media o la mediana?", ["La media es más robusta.", "La mediana es más robusta."]),
        ("Is Madrid or Paris the capital?", ["Madrid is the capital city.", "Paris is the capital city."]),
        ("Which is larger, 9.11 or 9.9?", ["9.11 is larger than 9.9.", "9.9 is larger than 9.11."]),
    ],
)
@pytest.mark.parametrize("checker", ["overlap", pytest.param("entailment", marks=pytest.mark.full)])
def test_answers_that_pick_different_options_are_not_one_group(question, answers, checker):
    assert ask(question, Scripted(*answers), n=2, checker=checker).groups == [1, 1]


def test_a_bad_file_among_several_is_named_and_the_rest_are_done(cuaderno, note):
    result = cuaderno("summarize", note.with_name("none.md"), note, "--json")
    assert (result.exit_code, "none.md" in result.stderr, len(json.loads(result.stdout)["summaries"])) == (2, True, 1)
