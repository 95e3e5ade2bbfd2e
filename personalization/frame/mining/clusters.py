"""Clustering by cosine, for terms, pages and visits alike."""

import math
import warnings

import numpy as np

from personalization.frame.mining.tables import Floats, Ints
from search.latent import unit


def cluster(vectors: Floats, count: int, weights: Floats | None = None) -> tuple[Floats, Ints]:
    """At most `count` unit centres, the fullest first, and the nearest centre of each vector."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if not len(vectors):
        return np.zeros((1, vectors.shape[1]), np.float32), np.zeros(0, np.int32)
    vectors = unit(vectors)
    with warnings.catch_warnings():
        # Equal vectors leave fewer clusters than were asked for, which is as it should be.
        warnings.simplefilter("ignore", ConvergenceWarning)
        means = KMeans(min(count, len(vectors)), n_init=1, max_iter=40, random_state=0)
        # Rounded, because sums over several threads differ in their last bits from run to run.
        centres = unit(means.fit(vectors, sample_weight=weights).cluster_centers_.round(3))
    sizes = np.bincount((vectors @ centres.T).argmax(axis=1), weights, len(centres))
    centres = centres[np.argsort(-sizes, kind="stable")[: max(1, np.count_nonzero(sizes))]]
    return centres, (vectors @ centres.T).argmax(axis=1).astype(np.int32)


def cluster_count(items: int, most: int) -> int:
    return max(2, min(most, round(math.sqrt(items))))
