"""What an attacker can change about each event, and at what cost."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from core.arrays import Floats, Integers


class PlainFeatures(NamedTuple):
    """Features in the one form that kernels are compiled for, so that no request waits for a compile."""

    quantities: Floats
    categories: Integers
    token_starts: Integers
    tokens: Integers


@dataclass(frozen=True)
class Features:
    """The features of n events. The distance between two is the sum, over features, of cost × difference.

    quantities  (n, a)  differ by |x − y|. NaN is missing: 1 from any value and 0 from NaN. A column that
                        holds NaN must lie in [0, 1], or the triangle inequality would fail.
    categories  (n, b)  differ by 1 if their codes differ. Codes start at −1 and should be small. They must
                        not depend on the order of events, if the solution is not to.
    tokens      (n, t)  differ by 1 where just one of the two events has the token. Each stored entry counts.

    Costs, one for each column, lie in [0, MAX_FEATURE_COST]. An infinite cost fixes the feature.
    """

    quantities: Floats
    quantity_costs: Floats
    categories: Integers
    category_costs: Floats
    tokens: sparse.csr_array | None = None
    token_costs: Floats | None = None

    @classmethod
    def of(cls, quantities: Floats) -> Self:
        """Manhattan distance between the rows of one matrix."""
        count, width = quantities.shape
        return cls(quantities, np.ones(width), np.empty((count, 0), np.int32), np.empty(0))

    def __len__(self) -> int:
        return len(self.quantities)

    def take(self, rows: Integers) -> Self:
        return replace(
            self,
            quantities=self.quantities[rows],
            categories=self.categories[rows],
            tokens=None if self.tokens is None else self.tokens[rows],
        )

    def plain(self) -> PlainFeatures:
        tokens = None if self.tokens is None else self.tokens.sorted_indices()
        return PlainFeatures(
            np.require(self.quantities, np.float64, ["C", "W"]),
            np.require(self.categories, np.int32, ["C", "W"]),
            np.zeros(len(self) + 1, np.int64) if tokens is None else tokens.indptr.astype(np.int64),
            np.empty(0, np.int64) if tokens is None else tokens.indices.astype(np.int64),
        )

    def fixed(self) -> Self | None:
        """Just the features that cannot be changed, if there are any."""
        quantities, categories = np.isinf(self.quantity_costs), np.isinf(self.category_costs)
        token_costs = np.empty(0) if self.token_costs is None else self.token_costs
        tokens = np.isinf(token_costs)
        if not (quantities.any() or categories.any() or tokens.any()):
            return None
        return type(self)(
            self.quantities[:, quantities],
            self.quantity_costs[quantities],
            self.categories[:, categories],
            self.category_costs[categories],
            None if self.tokens is None else self.tokens[:, np.flatnonzero(tokens)],
            token_costs[tokens],
        )
