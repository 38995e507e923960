"""Seeded random graphs in every format, judged on LiteRT against their source framework."""

import os

# Before any framework is imported. oneDNN would make the right answers depend on the CPU.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
