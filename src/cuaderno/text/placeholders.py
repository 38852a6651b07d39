"""What people write in the place of text that is still to come."""

import re

LONGEST_PLACEHOLDER = 8  # words
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:TODO|TBD|WIP|(?i:pendiente de \w+r|(?:por|falta) completar|próximamente))\b"
    r"|(?i:pendiente|completar)\W*$)"
)


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.match(text)) and len(text.split()) <= LONGEST_PLACEHOLDER
