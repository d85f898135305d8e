"""One score from a keyword score and a similarity."""

from collections.abc import Sequence

FUSIONS = ("weighted", "rrf")
# A text this far past the threshold is a good match, whatever its words.
CLEARLY_NEAR = 0.1
_MEANING_WEIGHT = 0.6
_RRF_K = 60


class Fusion:
    """`baseline` is the similarity of unrelated texts, and `threshold` the least that counts."""

    def __init__(self, method: str, baseline: float, threshold: float) -> None:
        self.method = method
        self.baseline = baseline
        self.threshold = threshold

    def is_near(self, similarity: float | None, margin: float = 0) -> bool:
        bar = self.threshold + margin * (1 - self.baseline)
        return similarity is not None and similarity >= bar

    def scores(self, keyword: Sequence[float], similarity: Sequence[float | None]) -> list[float]:
        """A text that has no vector is neither helped nor hurt: its keyword score counts twice."""
        best = max(keyword, default=0) or 1
        words = [each / best for each in keyword]
        known = (each for each in similarity if each is not None)
        span = max(self.threshold, self.baseline + 0.05, *known) - self.baseline
        meaning = [
            word if each is None else max(0, each - self.baseline) / span
            for word, each in zip(words, similarity, strict=True)
        ]
        if self.method == "rrf":
            return [
                sum(pair) for pair in zip(_reciprocal(words), _reciprocal(meaning), strict=True)
            ]
        weight = _MEANING_WEIGHT
        return [(1 - weight) * a + weight * b for a, b in zip(words, meaning, strict=True)]


def _reciprocal(scores: list[float]) -> list[float]:
    ranks = {score: rank for rank, score in reversed(list(enumerate(sorted(scores)[::-1], 1)))}
    return [1 / (_RRF_K + ranks[score]) if score else 0 for score in scores]
