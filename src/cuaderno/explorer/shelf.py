"""The notes that the command line named, by the names that the page shows. No other file can be reached."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from cuaderno.errors import InputError
from cuaderno.language.display import encodable
from cuaderno.language.messages import Message, message_of
from cuaderno.notes import Note, read_note
from cuaderno.notes.files import why_it_is_missing
from cuaderno.notes.folders import files_at, note_of_parts, read_notes
from cuaderno.notes.stamps import stamp_of
from cuaderno.store.results import key_of


class Shelf:
    def __init__(self, given: Sequence[Path], exclude: tuple[str, ...] = ()) -> None:
        for path in given:
            if not os.path.lexists(os.path.expanduser(path)):
                raise InputError(f"{path}: {why_it_is_missing(path)}")
        self._roots = list(dict.fromkeys(Path(os.path.expanduser(path)).resolve() for path in given))
        self.exclude = exclude
        self._paths: dict[str, Path] = {}
        self.look_again()

    @property
    def roots(self) -> list[Path]:
        """Those that are still there, and have not been swapped for a link to somewhere else."""
        return [root for root in self._roots if os.path.lexists(root) and root.resolve() == root]

    @property
    def names(self) -> list[str]:
        """As they were at the last look."""
        return list(self._paths)

    def look_again(self) -> None:
        paths: dict[str, Path] = {}
        for plain_name, path in self._files():
            name, number = plain_name, 1
            while paths.get(name, path) != path:
                number += 1
                name = f"{plain_name} ({number})"
            paths[name] = path
        self._paths = paths

    def read(self, name: str) -> Note:
        path = self._path_of(name)
        if path is None:
            raise InputError(Message("no_such_note", name=name))
        try:
            return read_note(path)
        except InputError as error:
            raise InputError(message_of(error).about(name)) from None

    def read_all(self) -> Note:
        roots = self.roots
        parts = tuple(read_notes(roots, exclude=self.exclude))
        return note_of_parts(parts, path=roots[0] if len(roots) == 1 else None, exclude=self.exclude)

    def stamp(self, name: str) -> str | None:
        """It changes when the note does. None if the note is gone."""
        path = self._path_of(name)
        return str(stamp_of(path)) if path else None

    def stamp_of_all(self) -> str:
        self.look_again()
        return key_of([(name, self.stamp(name)) for name in self.names])

    def name_of(self, path: Path | None) -> str | None:
        if path is None:
            return None
        if path not in self._paths.values():
            self.look_again()
        return next((name for name, other in self._paths.items() if other == path), None)

    def _path_of(self, name: str) -> Path | None:
        if name not in self._paths:
            self.look_again()
        path = self._paths.get(name)
        return path if path and os.path.isfile(path) and path.resolve() == path else None

    def _files(self) -> Iterator[tuple[str, Path]]:
        for root in self.roots:
            names_its_root = len(self._roots) > 1 or not os.path.isdir(root)
            first_part = len(root.parts) - names_its_root
            for path in files_at(root, exclude=self.exclude, quiet=True):
                if isinstance(path, Path):
                    yield unicodedata.normalize("NFC", encodable("/".join(path.parts[first_part:]))), path
