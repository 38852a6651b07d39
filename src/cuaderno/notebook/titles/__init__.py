"""Titles that really differ."""
