"""A `Sampler` inside vLLM. Nothing here needs vLLM to be installed, so a client can write requests for a server."""
