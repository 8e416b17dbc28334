name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, ${{ matrix.versions }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", versions: lowest }
          - { os: ubuntu-latest, python: "3.x", versions: newest }
          - { os: macos-latest, python: "3.13", versions: newest }
          - { os: macos-15-intel, python: "3.13", versions: newest }
          - { os: windows-latest, python: "3.13", versions: newest }
    steps:
      - run: git config --global core.autocrlf false # tests compare the bytes of their files
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # With CI set, the tests that need the public data sets or Chromium would fail instead of skipping.
      - run: env -u CI python .ci/versions.py ${{ matrix.versions }} -n auto -m "not slow"
        shell: bash

  checks:
    name: Lint, types and manual
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -e ".[dev]"
      - run: ruff check . && ruff format --check .
      - run: mypy
      - run: sphinx-build -W -c docs . build/site
