"""The sampler inside other engines' loops."""
