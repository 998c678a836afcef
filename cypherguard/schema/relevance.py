"""Which lines of an outline a question is about, best first."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count
from operator import mul

from cypherguard.schema.outline import NODES, PATTERNS, Item, Outline
from cypherguard.schema.words import compounds, terms

Embedder = Callable[[str], Iterable[float]]
# By label or type, and then by property.
KnownValues = Mapping[str, Mapping[str, Iterable[object]]]
# For each label or type, how much each term of the question counts for it.
Matches = dict[Item, dict[str, float]]

# What a match counts for, by where it is.
_NAME, _PROPERTY, _VALUE, _DESCRIPTION, _MEANING = 3.0, 1.0, 1.5, 1.0, 10.0
_SIMILAR_WORD = 0.5  # one word starts with the other, as "streamer" and `Stream`
_PREFIX = 4
_SEEDS, _JOINED, _NEAREST_IN_MEANING = 60, 4, 8
_NEIGHBOUR_MATCH, _PER_HOP, _MOST_HOPS = 0.7, 0.6, 4
_LONGEST_QUESTION = 20_000


def ranked(
    outline: Outline, question: str, embedder: Embedder | None = None, known_values: KnownValues | None = None
) -> Iterator[Item]:
    """The labels and types that match, the patterns that join them, and then more and more of their surroundings."""
    question = question[:_LONGEST_QUESTION]
    matches = _term_index(outline).matches(question)
    _add_values(matches, outline, set(terms(question)), known_values or {})
    if embedder:
        _add_meaning(matches, outline, question, embedder)
    seeds = heapq.nlargest(_SEEDS, sorted(matches), key=lambda owner: sum(matches[owner].values()))
    scores = {owner: _score_in_context(outline, owner, matches) for owner in seeds}
    return _spread(outline, scores | _joining(outline, scores))


class _TermIndex:
    """For each term, the phrases that have it: a name, a property's name or a description."""

    def __init__(self, outline: Outline) -> None:
        self._owners: dict[tuple[tuple[str, ...], float], list[Item]] = defaultdict(list)
        self._size, schema = len(outline.links), outline.schema
        for owner in outline.links:
            self._owners[terms(owner.key), _NAME].append(owner)
            for key in outline.properties(owner):
                self._owners[terms(key), _PROPERTY].append(owner)
            texts = [schema.descriptions.get(owner.key, ""), *schema.property_descriptions.get(owner.key, {}).values()]
            for term in {term for text in texts for term in terms(text)}:
                self._owners[(term,), _DESCRIPTION].append(owner)
        self._phrases: dict[str, list[tuple[tuple[str, ...], float]]] = defaultdict(list)
        for phrase in self._owners:
            for term in phrase[0]:
                self._phrases[term].append(phrase)
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for term in self._phrases:
            self._by_prefix[term[:_PREFIX]].append(term)

    def matches(self, question: str) -> Matches:
        asked = dict.fromkeys(filter(self._phrases.__contains__, (*terms(question), *compounds(question))), 1.0)
        for word in terms(question):
            for term in self._by_prefix.get(word[:_PREFIX], ()) if len(word) >= _PREFIX and word.isalpha() else ():
                if term.startswith(word) or word.startswith(term):
                    asked.setdefault(term, _SIMILAR_WORD)
        found: Matches = defaultdict(dict)
        for term, likeness in asked.items():
            phrases = self._phrases[term]
            rarity = math.log(1 + self._size / sum(len(self._owners[phrase]) for phrase in phrases))
            for phrase in phrases:
                words, weight = phrase
                # `Order` is a better match for "order" than `PurchaseOrderLine` is.
                share = sum(asked.get(word, 0) for word in words) / len(words)
                value = weight * likeness * rarity * share**2
                for owner in self._owners[phrase]:
                    if value > found[owner].get(term, 0):
                        found[owner][term] = value
        return found


_term_index = lru_cache(maxsize=16)(_TermIndex)


def _add_values(matches: Matches, outline: Outline, asked: set[str], known: KnownValues) -> None:
    """A value counts if the question has all its words."""
    owners: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    for owner in outline.links if known or outline.profile else ():
        visible = outline.properties(owner)
        listed = [value for key, values in known.get(owner.key, {}).items() if key in visible for value in values]
        listed += [
            value for each in outline.profile.of(owner.section == NODES, owner.key).values() for value in each.values
        ]
        for words in {terms(value) for value in listed if isinstance(value, str)}:
            if words and asked.issuperset(words):
                owners[words].append(owner)
    for words, having in owners.items():
        for owner in having:
            matches[owner][" ".join(words) + " as a value"] = _VALUE * math.log(1 + len(outline.links) / len(having))


def _add_meaning(matches: Matches, outline: Outline, question: str, embedder: Embedder) -> None:
    asked, vectors = _unit(embedder(question)), _vectors(outline, embedder)
    similarity = {owner: sum(map(mul, asked, vector)) for owner, vector in vectors.items()}
    nearest = heapq.nlargest(_NEAREST_IN_MEANING, similarity, key=similarity.__getitem__)
    # Models differ in the range of their similarities, so only the order counts.
    for rank, owner in enumerate(owner for owner in nearest if similarity[owner] > 0):
        matches[owner][f"meaning {rank}"] = _MEANING / (1 + rank / 2)


@lru_cache(maxsize=4)
def _vectors(outline: Outline, embedder: Embedder) -> dict[Item, list[float]]:
    return {owner: _unit(embedder(outline.lines[owner])) for owner in outline.links}


def _unit(vector: Iterable[float]) -> list[float]:
    parts = [float(part) for part in vector]
    length = math.hypot(*parts) or 1
    return [part / length for part in parts]


def _score_in_context(outline: Outline, owner: Item, matches: Matches) -> float:
    """A match counts for more where the neighbours match the rest of the question."""
    best = dict(matches[owner])
    for other in {other for link in outline.links[owner] for other in outline.members[link]}:
        for term, value in matches.get(other, {}).items():
            best[term] = max(best.get(term, 0), _NEIGHBOUR_MATCH * value)
    return math.sqrt(sum(matches[owner].values()) * math.fsum(best.values()))


def _joining(outline: Outline, scores: Mapping[Item, float]) -> dict[Item, float]:
    """The patterns on a shortest way from the best label to each of the next best."""
    labels = heapq.nlargest(_JOINED, (owner for owner in scores if owner.section == NODES), key=scores.__getitem__)
    ways: dict[Item, tuple[Item, ...]] = dict.fromkeys(labels[:1], ())
    frontier = labels[:1]
    for _ in range(_MOST_HOPS):
        if all(label in ways for label in labels):
            break
        reached = []
        for label in frontier:
            for link in outline.links[label]:
                for other in outline.members[link] if link.section == PATTERNS else ():
                    if other.section == NODES and other not in ways:
                        ways[other] = (*ways[label], link)
                        reached.append(other)
        frontier = reached
    return {link: scores[label] for label in reversed(labels) for link in ways.get(label, ())}


def _spread(outline: Outline, scores: Mapping[Item, float]) -> Iterator[Item]:
    """Best first. A line passes a share of its score to the lines next to it, and the less the more there are."""
    order = count()
    queue = [(-score, next(order), item) for item, score in scores.items()]
    heapq.heapify(queue)
    done: dict[Item, float] = {}
    while queue:
        negative, _, item = heapq.heappop(queue)
        if item in done:
            continue
        done[item] = score = -negative
        yield item
        for member in outline.members.get(item, ()):
            heapq.heappush(queue, (negative, -next(order), member))
        links = outline.links.get(item, ())
        share = score * _PER_HOP / max(1, len(links) / 8) ** 0.5
        for link in links:
            if link not in done:
                others = [done.get(other) or scores.get(other, 0) for other in outline.members[link] if other != item]
                # A pattern whose other parts are wanted too is worth as much as the least of them.
                worth = max(share + 0.1 * sum(others), min(others, default=score))
                heapq.heappush(queue, (-min(score, worth), next(order), link))
