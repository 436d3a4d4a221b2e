name: Installers

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  # uv's own Python needs an older glibc than the runner's does.
  UV_PYTHON_PREFERENCE: only-managed
  UV_PYTHON: "3.11"
  UV_FROZEN: "1"

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04 }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm }
          - { name: windows-x64, runner: windows-2025 }
          - { name: macos-arm64, runner: macos-15 }
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7

      - name: Install a desktop to notify
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends \
            curl dbus desktop-file-utils dunst iproute2 libglib2.0-bin xauth xvfb
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress

      - name: Build
        run: |
          uv sync --group packaging
          uv run python packaging/build.py

      - name: Install and use the .deb and the archive
        if: runner.os == 'Linux'
        run: sudo env "PATH=$PWD/.venv/bin:$PATH" packaging/checks/linux.sh dist
      - name: Install and use the Python package
        if: runner.os == 'Linux'
        run: uv run packaging/checks/wheel.sh

      - name: Install and use the installer and the zip
        if: runner.os == 'Windows'
        run: |
          uv run python packaging/checks/samples.py build/samples
          uv run python packaging/checks/windows.py build/samples dist

      - name: Install and use the app
        if: runner.os == 'macOS'
        run: |
          uv run python packaging/checks/samples.py build/samples
          hdiutil attach dist/*.dmg -nobrowse -mountpoint build/volume
          ditto build/volume/Emberwatch.app /Applications/Emberwatch.app
          hdiutil detach build/volume
          uv run python packaging/checks/smoke.py build/samples \
            /Applications/Emberwatch.app/Contents/MacOS/emberwatch

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/
          compression-level: 0
          if-no-files-found: error

      - name: Test
        run: uv run pytest
