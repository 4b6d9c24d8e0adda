# The checks of a pull request: those of .ci/run that need no data from outside the repository, and
# the core's tests on the newest Python and on a free-threaded one.
name: Checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run plain_tests linters

  other-pythons:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.15", "3.14t"]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/other-python ${{ matrix.python }}
