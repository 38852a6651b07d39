"""The notebook's results as terminal text and as Markdown."""
