"""From results to terminal text and Markdown."""
