"""The bundled data sets, and how any data is split and scaled."""

import numpy as np

from optiviz.arrays import Array, Value


def moons(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    from sklearn.datasets import make_moons

    return make_moons(samples, noise=noise, random_state=seed)


def circles(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    from sklearn.datasets import make_circles

    return make_circles(samples, noise=noise, factor=0.5, random_state=seed)


def blobs(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    from sklearn.datasets import make_blobs

    return make_blobs(samples, centers=3, cluster_std=noise, random_state=seed)


def spirals(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    arm = np.arange(samples) % 2
    radius = np.sqrt(rng.uniform(0.02, 1, samples))
    angle = 2.5 * np.pi * radius + np.pi * arm
    points = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return points + rng.normal(0, noise, points.shape), arm


def interactions(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    inputs = rng.uniform(-1, 1, (samples, 6))
    x = inputs.T
    clean = 1.5 * np.sin(1.2 * x[0]) + 0.8 * x[1] * x[2] + 0.4 * x[3] ** 2 - 0.3 * x[4] * x[5]
    return inputs, clean + rng.normal(0, noise, samples)


def cubic(samples: int, noise: float, rng: "np.random.Generator", seed: int) -> tuple[Array, Array]:
    x = np.linspace(-1, 1, samples)
    return x[:, None], 4 * x**3 - 3 * x + rng.normal(0, noise, samples)


def from_scikit_learn(name: str) -> tuple[Array, Array]:
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")(return_X_y=True)


def split_rows(targets: Array, validation: float, stratify: bool, seed: int) -> tuple[Array, Array]:
    """The rows for training and those for validation."""
    rows = np.arange(len(targets))
    if not validation:
        return rows, rows[:0]
    from sklearn.model_selection import train_test_split

    strata = targets if stratify else None
    train, held = train_test_split(rows, test_size=validation, random_state=seed, stratify=strata)
    return train, held


def mean_and_deviation(values: Array) -> tuple[Array, Array]:
    """Of the training rows. A column that is constant there is only shifted."""
    varies = np.ptp(values, axis=0) > 0
    return values.mean(axis=0), np.where(varies, values.std(axis=0), 1)


def standardised(values: Array, mean: Value, deviation: Value) -> Array:
    return (values - mean) / deviation
