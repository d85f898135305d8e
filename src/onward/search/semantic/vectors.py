"""Arithmetic on vectors. Each is stored as one byte for each dimension."""

from typing import TypeAlias

import numpy
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[numpy.float32]


def unit(vectors: Floats) -> Floats:
    lengths = numpy.linalg.norm(vectors, axis=-1, keepdims=True)
    return numpy.asarray(vectors / numpy.maximum(lengths, 1e-12), numpy.float32)


def packed(vectors: Floats) -> list[bytes]:
    peaks = numpy.maximum(numpy.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in numpy.rint(vectors / peaks * 127).astype(numpy.int8)]


def similarities(stored: bytes, query: Floats) -> Floats:
    """The cosine of each of these vectors, laid end to end, with a query of length 1."""
    rows = numpy.frombuffer(stored, numpy.int8).reshape(-1, len(query)).astype(numpy.float32)
    lengths = numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows))
    return numpy.asarray(rows @ query / numpy.maximum(lengths, 1e-12), numpy.float32)
