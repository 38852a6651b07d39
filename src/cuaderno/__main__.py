from cuaderno.cli import main

main()
