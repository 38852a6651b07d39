"""The lesson's two worked examples, small enough to check by hand."""

PROMPT = "Hoy abrí mi"
WORDS = ("cuaderno", "vivo", "idea", "nota", "dibujo")
LOGITS = (2.0, 1.0, 0.5, 0.1, -1.0)

PHRASE = ("el", "cuaderno", "está", "vivo")
QUERIES = ((0.0, 1.0), (1.0, 0.5), (0.5, 1.0), (1.5, 0.0))
KEYS = ((0.0, 0.5), (1.0, 1.0), (0.5, 0.0), (1.5, 0.5))
VALUES = ((0.1, 0.0), (1.0, 0.2), (0.3, 0.9), (0.8, 1.0))
