import pytest

from cuaderno.notes import note_from_text


def groups(markdown):
    note = note_from_text(markdown)
    return [
        (group.kind, group.has_lead_in, [sentence.text for sentence in note.sentences[group.start : group.stop]])
        for group in note.groups
    ]


def test_a_list_is_grouped_with_its_lead_in_and_so_is_a_list_inside_it():
    assert groups("Antes. Hay dos:\n\n1. Uno. Más.\n   - a\n   - b\n2. Dos\n\nDespués.") == [
        ("list", True, ["Hay dos:", "Uno.", "Más.", "a", "b", "Dos"]),
        ("list", True, ["Más.", "a", "b"]),
    ]


def test_no_group_reaches_past_a_heading():
    assert groups("Antes.\n# A\n- a\n# B\n- b") == [("list", False, ["a"]), ("list", False, ["b"])]


def test_a_table_is_grouped_with_its_lead_in():
    assert groups("Son estos.\n\n|a|b|\n|-|-|\n|1|2|\n|3|4|") == [
        ("table", True, ["Son estos.", "a: 1; b: 2", "a: 3; b: 4"])
    ]


@pytest.mark.parametrize(
    ("markdown", "has_lead_in", "members"),
    [
        ("Es $$F = ma$$\nDonde $m$ es la masa.", False, ["Es $$F = ma$$", "Donde $m$ es la masa."]),
        ("Es esta.\n\n$$F = ma$$\n\nsiendo $m$ la masa.", True, ["Es esta.", "$$F = ma$$", "siendo $m$ la masa."]),
        ("It is $F = ma$. Here $m$ is mass.", False, ["It is $F = ma$.", "Here $m$ is mass."]),
        ("Es $$F = ma$$ donde:\n- $m$ pesa\n- y $a$ no", False, ["Es $$F = ma$$ donde:", "$m$ pesa", "y $a$ no"]),
    ],
)
def test_a_formula_is_grouped_with_its_sentence_and_what_explains_it(markdown, has_lead_in, members):
    found = groups(f"Antes vale $x$.\n\n{markdown}\n\nDespués no.")
    assert [group for group in found if group[0] == "formula"] == [("formula", has_lead_in, members)]


def test_items_keep_their_marks():
    note = note_from_text("3. Uno. Más.\n4. Dos\n   - a\n\nFin.")
    assert [(s.depth, s.marker) for s in note] == [(1, "3."), (1, ""), (1, "4."), (2, "-"), (0, "")]
