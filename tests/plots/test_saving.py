import io
from xml.etree import ElementTree

import pypdfium2
import pytest
from matplotlib.figure import Figure
from PIL import Image

from cuaderno import InputError, read_note
from cuaderno.plots import save

FORMATS = ["png", "svg", "pdf"]


def line_to(height):
    return [lambda ax: ax.plot([0, height])]


def assert_refused(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="not written over"):
        save(path, line_to(3))
    assert path.read_bytes() == before


@pytest.mark.parametrize("ending", FORMATS)
def test_a_plot_replaces_our_own_until_it_is_edited(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    save(path, line_to(1))
    first = path.read_bytes()
    save(str(path), line_to(2))
    second = path.read_bytes()
    assert second != first

    middle = len(second) // 2
    for edited in (second + b"\n% an annotation", second[:middle] + b"x" + second[middle:]):
        path.write_bytes(edited)
        assert_refused(path)


@pytest.mark.parametrize("ending", FORMATS)
def test_a_persons_own_figure_is_kept(tmp_path, ending):
    Figure().savefig(tmp_path / f"a.{ending}")
    assert_refused(tmp_path / f"a.{ending}")


def test_a_file_that_appears_during_the_drawing_is_kept(tmp_path):
    path = tmp_path / "a.pdf"
    with pytest.raises(InputError, match="not written over"):
        save(path, [lambda ax: path.write_text("mine")])
    assert path.read_text() == "mine"


def test_a_sealed_plot_is_still_a_valid_file(tmp_path):
    for ending in FORMATS:
        save(tmp_path / f"a.{ending}", line_to(1), size=(2, 1))
    with Image.open(io.BytesIO((tmp_path / "a.png").read_bytes())) as image:
        image.verify()  # checks every chunk's checksum
        assert image.size == (260, 130)
    assert ElementTree.parse(tmp_path / "a.svg").getroot().get("width") == "144pt"
    assert pypdfium2.PdfDocument((tmp_path / "a.pdf").read_bytes())[0].get_size() == (144, 72)


def test_a_plot_in_a_folder_of_notes_is_not_read(cuaderno, note):
    cuaderno("attention", "--plot", note.with_name("plot.pdf"))
    assert {sentence.path for sentence in read_note(note.parent)} == {note}


def test_the_command_refuses_before_it_writes_a_word(cuaderno, tmp_path):
    (tmp_path / "note.pdf").write_text("mine")
    result = cuaderno("generate", "--plot", tmp_path / "note.pdf")
    assert (result.exit_code, result.stdout, (tmp_path / "note.pdf").read_text()) == (2, "", "mine")
