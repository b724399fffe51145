# Builds the source archive and a wheel for each platform, and runs scripts/smoke.py on each as installed.
# One wheel serves every Python from 3.10 on. Nothing is published.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Each runner builds for its own processor, so that it can run what it built.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
      - name: Install the wheel, and use it
        shell: bash
        run: |
          python -m pip install pandas dist/*.whl
          python scripts/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the archive, and use it
        run: |
          python -m pip install pandas dist/*.tar.gz
          python scripts/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: source
          path: dist
