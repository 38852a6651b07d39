"""Asking more than once, and measuring how far the answers agree."""
