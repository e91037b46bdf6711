"""Families of scored events. The seed sets the shape of a draw, which is the same at every size."""

import os
import secrets
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks import harness
from core.arrays import Floats
from ingest import write_csv

Family = Callable[[np.random.Generator, int], pd.DataFrame]

MEAN_SCORE = 0.3


def fresh_seeds(count: int) -> list[int]:
    """New at every run, unless the variable SEED repeats an earlier one."""
    first = int(os.environ.get("SEED") or secrets.randbelow(10**9))
    print(f"Repeat these draws with SEED={first}\n", flush=True)
    return list(range(first, first + count))


def draw(family: Family, seed: int, count: int) -> bytes:
    """Events as CSV, with their scores in the field `score`."""
    return as_csv(family(np.random.default_rng(seed), count))


def as_csv(events: pd.DataFrame) -> bytes:
    return write_csv({name: events[name].to_numpy() for name in events})


def _scores(signal: Floats, spread: float) -> Floats:
    logits = spread * (signal - signal.mean()) / signal.std()
    shift = brentq(lambda shift: expit(logits + shift).mean() - MEAN_SCORE, -20, 20)
    return expit(logits + shift).round(6)


def _frame(values: np.ndarray, scores: Floats) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x").assign(score=scores)


def numbers(rng: np.random.Generator, count: int, width: int | None = None) -> pd.DataFrame:
    """2 to 12 independent normal numbers, scored by the logistic of a random linear function."""
    weights, spread = rng.normal(size=width or rng.integers(2, 13)), rng.uniform(1, 3)
    values = rng.normal(size=(count, len(weights))).round(5)
    return _frame(values, _scores(values @ weights, spread))


@cache
def _flows() -> pd.DataFrame:
    return pd.read_csv(harness.data_folder() / "nsl-kdd-train.csv.gz")


def clumps(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """A few thousand real flow records, resampled with noise on three or four fields."""
    rows = _flows().sample(rng.integers(2000, 5000), random_state=rng)
    is_attack, rows = rows["label"] != "normal", rows.drop(columns="label")
    amounts = rows.select_dtypes("number").columns
    model = LogisticRegression(C=0.1, max_iter=500).fit(np.log1p(rows[amounts]), is_attack)
    noisy = rng.choice([name for name in amounts if rows[name].nunique() > 50], rng.integers(3, 5), False)
    noise = rng.uniform(0.02, 0.1)
    events = rows.iloc[rng.integers(0, len(rows), count)].reset_index(drop=True)
    for name in noisy:
        events[name] = ((events[name] + 0.1) * rng.lognormal(0, noise, count)).round(4)
    return events.assign(score=model.predict_proba(np.log1p(events[amounts]))[:, 1].round(6))


def categories(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """5 to 10 categories of uneven frequencies, with three tied scores."""
    effects = [rng.normal(size=size) for size in rng.integers(3, 40, rng.integers(5, 11))]
    shares = [rng.dirichlet(np.full(len(effect), 0.5)) for effect in effects]
    codes = [rng.choice(len(share), count, p=share) for share in shares]
    signal = sum(effect[code] for effect, code in zip(effects, codes, strict=True))
    levels = np.digitize(signal, np.quantile(signal, [0.55, 0.85]))
    names = np.array([f"v{code}" for code in range(40)], object)
    return _frame(names[np.column_stack(codes)], np.array([0.1, 0.4, 0.85])[levels])


def flags(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """200 sparse binary features."""
    shares, weights, spread = rng.beta(1, rng.uniform(15, 50), 200), rng.normal(size=200), rng.uniform(1, 3)
    values = np.column_stack([rng.random(count) < share for share in shares]).astype(np.int8)
    return _frame(values, _scores(sparse.csr_array(values) @ weights, spread))


def texts(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Messages of 5 to 25 words, whose frequencies follow Zipf's law."""
    size, spread = rng.integers(2000, 20_000), rng.uniform(1, 3)
    shares, weights = np.arange(1, size + 1) ** -rng.uniform(0.9, 1.2), rng.normal(size=size)
    vocabulary = np.array(
        ["".join(word) for word in rng.choice(list("bcdfglmnprstaeiou"), (size, 7))], object
    )
    starts = np.append(0, rng.integers(5, 26, count).cumsum())
    words = rng.choice(size, starts[-1], p=shares / shares.sum())
    messages = [" ".join(message) for message in np.split(vocabulary[words], starts[1:-1])]
    scores = _scores(np.add.reduceat(weights[words], starts[:-1]), spread)
    return pd.DataFrame({"message": messages, "score": scores})


def records(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Correlated, heavy-tailed amounts with a tenth missing, beside a few categories."""
    width, kinds, spread = rng.integers(3, 9), rng.integers(2, 12, rng.integers(1, 4)), rng.uniform(1, 3)
    mixing, weights, effects = rng.normal(size=(width, width)), rng.normal(size=width), rng.normal(size=12)
    logs, codes = rng.normal(size=(count, width)) @ mixing, rng.integers(0, kinds, (count, len(kinds)))
    amounts = np.where(rng.random(logs.shape) < 0.1, np.nan, np.exp(logs).round(4))
    events = _frame(amounts, _scores(logs @ weights + effects[codes].sum(axis=1), spread))
    return events.assign(
        **{f"kind{place}": [f"v{code}" for code in row] for place, row in enumerate(codes.T)}
    )


def counts(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """4 to 10 counts, scored in steps by twenty thresholds, as a forest would."""
    means, spread = rng.uniform(2, 40, rng.integers(4, 11)), rng.uniform(1, 3)
    fields, weights = rng.integers(0, len(means), 20), rng.normal(size=20)
    thresholds = means[fields] * rng.uniform(0.5, 1.5, 20)
    values = rng.negative_binomial(3, 3 / (3 + means), (count, len(means)))
    return _frame(values, _scores((values[:, fields] > thresholds) @ weights, spread))


def clusters(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """5 to 50 clusters of uneven sizes and spreads in 4 to 16 numbers, scored by a small neural network."""
    number, width, spread = rng.integers(5, 51), rng.integers(4, 17), rng.uniform(1, 3)
    centres, radii = rng.normal(size=(number, width)), rng.lognormal(-1.5, 0.7, (number, 1))
    hidden, weights, shares = rng.normal(size=(width, 8)), rng.normal(size=8), rng.dirichlet(np.ones(number))
    cluster = rng.choice(number, count, p=shares)
    values = (centres[cluster] + radii[cluster] * rng.normal(size=(count, width))).round(5)
    return _frame(values, _scores(np.tanh(values @ hidden) @ weights, spread))


def logins(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Users, hosts and countries whose frequencies follow Zipf's law, with an hour and two amounts."""
    sizes = {"user": rng.integers(200, 3000), "host": rng.integers(20, 300), "country": rng.integers(5, 60)}
    effects = {name: rng.normal(size=size) for name, size in sizes.items()}
    weights, spread, skew = rng.normal(size=3), rng.uniform(1, 3), rng.uniform(1.1, 1.6)
    codes = {name: (rng.zipf(skew, count) - 1) % size for name, size in sizes.items()}
    hours, failures = rng.normal(13, 4, count).round() % 24, rng.geometric(0.6, count) - 1
    values = np.column_stack([hours, failures, rng.lognormal(5, 1.5, count).round()])
    signal = np.log1p(values) @ weights + sum(effects[name][code] for name, code in codes.items())
    names = {name: [f"{name}{number}" for number in code] for name, code in codes.items()}
    return _frame(values, _scores(signal, spread)).assign(**names)


TUNED_ON: list[Family] = [numbers, clumps, categories, flags, texts, records, counts]
HELD_OUT: list[Family] = [clusters, logins]  # Run these only once a change is finished.
