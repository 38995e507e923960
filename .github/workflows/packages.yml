# Builds every package on Debian, and tries each on a real machine of its kind.
name: packages

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        platform: [native, linux-arm64, windows-x64, macos-arm64, wasm]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - if: matrix.platform == 'wasm'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ./dev package ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
      - if: matrix.platform == 'native'
        name: Convert the samples, for the other machines to compare with
        run: python3 tools/package/try_program.py bazel-bin/liteconv --write expected.json
      - if: matrix.platform == 'native'
        uses: actions/upload-artifact@v4
        with:
          name: expected
          path: expected.json

  try:
    needs: build
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
          - { machine: ubuntu-24.04, platform: native }
          - { machine: ubuntu-24.04-arm, platform: linux-arm64 }
          - { machine: windows-2022, platform: windows-x64 }
          - { machine: macos-14, platform: macos-arm64 }
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: The wheel
        run: |
          python -m pip install built/${{ matrix.platform }}/*.whl
          python tools/package/try_program.py liteconv --compare built/expected/expected.json
          python -c "import liteconv; liteconv.convert('testdata/tiny_dense.onnx', output='m.tflite')"
      - name: The npm package
        run: |
          npm install --prefix node ./built/wasm/*.tgz
          python tools/package/try_program.py node node/node_modules/liteconv/cli.js \
            --compare built/expected/expected.json
