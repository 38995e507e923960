"""Whole architectures, converted by liteconv and by a peer, and compared."""
