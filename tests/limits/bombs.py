"""Small files that hold a great deal."""

import gzip

MB = 1 << 20


def bomb(start, piece, megabytes, end=""):
    """A gzip file that holds `piece` repeated to about that size."""
    middle = gzip.compress(piece.encode() * (MB // len(piece)))
    return gzip.compress(start.encode()) + middle * megabytes + gzip.compress(end.encode())
