"""Cases of one kind share their worth, since one look at a flood tells most of what a thousand would."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask, numbered

# The cases of one kind on one host are worth one review together, and those on all hosts this many.
_REVIEWS_OF_A_KIND = 20
_FULL_LOOKS = 3  # So often in a day, the best case of a group keeps its whole worth.
# Past this many cases, on one host and on all, even severe ones no longer all go first.
_FLOOD_ON_A_HOST, _FLOOD_OF_A_KIND = 20, 100


class Crowds(NamedTuple):
    """Arrays have an entry for each case. Sizes count the day's reviews too."""

    shares: Floats  # of its worth, which a case keeps
    on_host: Floats  # how many cases as good as the best its kind has on its host
    of_kind: Floats
    is_flooded: Mask

    def reason(self, place: int) -> str | None:
        if self.shares[place] > 0.5:
            return None
        on_host, of_kind = self.on_host[place], self.of_kind[place]
        size, where = (on_host, " on this host") if on_host * _REVIEWS_OF_A_KIND >= of_kind else (of_kind, "")
        return f"Shares its worth with about {size:,.0f} recent cases of this kind{where}"


def crowds_of(
    stakes: Floats, kinds: Integers, hosts: Integers, reviewed: Sequence[tuple[int, int]], is_news: Mask
) -> Crowds:
    """`reviewed` has the kind and host of the day's reviews, which do not count for a case that `is_news`."""
    seen_kinds, seen_hosts = np.array(list(map(tuple, reviewed)), np.int64).reshape(-1, 2).T
    on_host, looks, leads_host = _sizes(stakes, kinds ^ hosts, seen_kinds ^ seen_hosts, is_news)
    floods_host = (on_host > _FLOOD_ON_A_HOST) & ~leads_host
    # Each look at a flood tells less than the one before, so that even a small one soon gives way.
    shares = np.where(leads_host, 1.0, 1 / on_host / (1 + looks * floods_host))
    of_kind, looks, leads_kind = _sizes(stakes * shares, kinds, seen_kinds, is_news)
    # No one host makes a flood of the whole kind, but many that each stay just short of a flood do.
    in_all, *_ = _sizes(stakes * np.minimum(_FLOOD_ON_A_HOST / on_host, 1.0), kinds, seen_kinds, is_news)
    floods_kind = (in_all > _FLOOD_OF_A_KIND) & ~leads_kind
    worth = _REVIEWS_OF_A_KIND / (1 + looks * floods_kind)
    shares *= np.where(leads_kind, 1.0, np.minimum(worth / of_kind, 1.0))
    return Crowds(shares, on_host, of_kind, floods_host | floods_kind)


def _sizes(
    stakes: Floats, groups: Integers, reviewed: Integers, is_news: Mask
) -> tuple[Floats, Integers, Mask]:
    """The size of each case's group, its looks, and whether the case is its best and still due a look.

    Cases count in proportion to their stakes, so many weak ones cannot hide a strong one.
    """
    numbers, count = numbered(np.concatenate([groups, reviewed]))
    group, best = numbers[: len(groups)].astype(np.intp), np.full(count, np.finfo(np.float64).tiny)
    np.maximum.at(best, group, stakes)
    looks = np.bincount(numbers[len(groups) :], minlength=count)[group] * ~is_news
    sizes: Floats = (
        np.maximum(np.bincount(group, stakes, count).astype(np.float64) / best, 1.0)[group] + looks
    )
    return sizes, looks, (stakes == best[group]) & (looks < _FULL_LOOKS)
