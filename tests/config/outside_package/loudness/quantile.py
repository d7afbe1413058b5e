import numpy as np

from voxflow.models import Model


class Quantile(Model):
    """Its score is no mean of frame scores: it compares a whole span with the speaker."""

    share: float = 0.9

    def train(self, frames, *, background, rng):
        return {"level": np.quantile(frames, self.share, axis=0)}

    def scorer(self, speakers, *, background):
        levels = np.stack([own["level"] for own in speakers])

        def score(frames, blocks):
            for spans in blocks:
                found = np.array([np.quantile(frames[start:end], self.share, axis=0) for start, end in spans])
                yield -np.linalg.norm(levels[:, None] - found, axis=2)

        return score

    def describe(self, sizes):
        return f"A trial scored minus the distance of its {self.share:g} quantile from the speaker's."
