"""Quantizes pretrained models, and measures their error on samples that no quantizer saw."""
