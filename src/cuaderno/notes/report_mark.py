"""How a report of ours is told from a person's note."""

REPORT_MARK = "<!-- Written by Cuaderno Vivo. This is a report, not a note. -->"


def is_report(text: str) -> bool:
    return REPORT_MARK in text[:2000]
