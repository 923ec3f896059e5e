name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      FUZZYBENCH_OFFLINE: "1"
      # The tests read their UTF-8 outputs with the default encoding, which 3.15 also makes UTF-8.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the OpenMP library that LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - name: Install
        run: |
          python -m venv .venv
          .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python -m pip install --only-binary "numpy,scipy" --constraint constraints.txt --editable ".[dev]"
      - name: Test
        run: .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python -m pytest -n auto --dist worksteal
