"""The tokenizer, against the regular expressions that define its stored versions."""

import random
import re
from collections import Counter

import pytest

from models.features.tokens import MAX_VOCABULARY, Texts, tokenize

PATTERNS = {
    1: re.compile(r"\w+|[$£€]"),
    2: re.compile(r"\w+|\.\.[/\\]?|--|/\*|\*/|&&|\|\||\$[({]|\{\{|<[/?!%]|://|%[0-9a-f]{2}|[^\w\s.]"),
}


def expected(text, version):
    return set(PATTERNS[version].findall(text.casefold()))


@pytest.mark.parametrize("version", PATTERNS)
def test_every_character_is_read_as_the_pattern_reads_it(version):
    text = " ".join(f"a{chr(point)}" for point in range(0x110000))
    assert tokenize(text, version) == expected(text, version)


@pytest.mark.parametrize("version", PATTERNS)
def test_random_texts_hold_the_tokens_of_the_pattern(version):
    rng = random.Random(version)
    alphabet = "..//\\-*&|$({<?!%%:2fFg_ \n\0\1ß€é字😀\ud800"
    strings = ["".join(rng.choices(alphabet, k=rng.randrange(12))) for _ in range(20_000)]
    strings[5:8] = [None, "", None]
    columns = sorted(set().union(*(expected(text or "", version) for text in strings)))
    rows = Texts(strings, version).presence({token: place for place, token in enumerate(columns)})
    found = [
        {[None, columns[place - len(columns)]][place < len(columns)] for place in row}
        for row in rows.tolil().rows
    ]
    assert found == [{None} if text is None else expected(text, version) for text in strings]


@pytest.mark.parametrize("words", [4000, 9000, 400_000])
def test_the_vocabulary_has_the_commonest_tokens_and_breaks_ties_by_spelling(words):
    rng = random.Random(words)
    strings = [" ".join(f"w{rng.randrange(words)}" for _ in range(100)) for _ in range(300)]
    uses = Counter(token for text in strings for token in set(text.split()))
    kept = [token for token in uses if uses[token] > 1 or len(uses) <= MAX_VOCABULARY]
    commonest = sorted(kept, key=lambda token: (-uses[token], token))[:MAX_VOCABULARY]
    assert Texts(strings, 2).vocabulary() == tuple(sorted(commonest))
