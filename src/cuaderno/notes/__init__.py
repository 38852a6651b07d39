"""From a person's files to sentences that know their line and their headings. Notes are only ever read."""

from cuaderno.notes.files import decode, find_notes, note_from_text, read_note, read_notes
from cuaderno.notes.structure import Note, Sentence

__all__ = ["Note", "Sentence", "decode", "find_notes", "note_from_text", "read_note", "read_notes"]
