"""Tests that run the liteconv program and judge its results on the stock LiteRT runtime.

All tests share harness.py and op_counts.py. Other helpers lie beside their tests.

tensorflow/ onnx/ jax/   one source format each; cases.py builds its small models
across_formats/          ops, types and file handling that several formats share
rewrites/                what the optimizer makes of a graph
quantization/            post-training quantization, and models that are quantized already
language/                Hugging Face folders, tokenizers and bundles
runtimes/                targets, runtime versions, and the limits and speed of kernels
tflite/                  writing and reading the file itself
commands/                the command line
robustness/              bad input, resource limits and failed writes
compatibility/           what the last release offered, as recorded in testdata/released
distribution/            the packages and the Bazel rules
random_graphs/           generated graphs in every format

The folders tensorflow/, onnx/ and jax/ must not get an __init__.py. Python prefers a package that
has one to a folder that has none, so they cannot hide the real frameworks, whatever sys.path holds.
"""
