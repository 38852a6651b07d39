"""One file for each command. `cuaderno.cli.app` registers them."""
