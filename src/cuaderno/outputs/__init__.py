"""Writing a file without ever replacing what a person wrote or edited."""
