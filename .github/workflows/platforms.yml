# The README's two commands, on each system. Neither downloads a model.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  run-and-test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Run and test
        if: runner.os != 'Windows'
        run: |
          make run
          make test

      - name: Run and test, without make
        if: runner.os == 'Windows'
        shell: bash # PowerShell would go on after a line that fails
        run: |
          python -m pip install -e . "pip>=25.1"
          python -m cuaderno tour
          python -m pip install --group test
          python -m pytest -m "not full" -n auto
