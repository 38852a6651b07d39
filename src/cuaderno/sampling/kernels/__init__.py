"""The compiled passes over a vocabulary, from SIMD blocks up to a whole draw."""
