"""Random streams that depend on names, never on the order in which work is done."""

import numpy as np
import xxhash


def generator(*names: object) -> np.random.Generator:
    return np.random.default_rng(xxhash.xxh3_128_intdigest(ascii(names).encode()))
