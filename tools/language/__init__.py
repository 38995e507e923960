"""Converts language models beside other tools, and holds them against their frameworks."""
