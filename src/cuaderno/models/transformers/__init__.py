"""Models that transformers loads and PyTorch runs."""
