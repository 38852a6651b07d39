"""Finding the LaTeX formulas in a text."""

FORMULA = r"\$\$.+?\$\$|(?<![A-Z])\$(?![\s$])[^$]{1,1000}?(?<!\s)\$(?!\d)"
