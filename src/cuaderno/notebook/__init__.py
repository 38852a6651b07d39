"""Summaries, titles and answers from a person's notes, each checked against the note.

summarize/, titles/ and ask/ each hold one job. A job asks a writer (writers/) for text through a `WriterClient`,
and has checking/ compare that text with the note. Import their names from those packages.
"""
