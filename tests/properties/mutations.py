"""Small changes to a query's tokens. Most make it invalid, and the rest reach forms that no generator writes."""

from cypherguard.syntax.generated.CypherParser import CypherParser
from cypherguard.syntax.tokenizer import tokenize

KEYWORDS = [word[1:-1].upper() for word in CypherParser.literalNames if word[0] == "'" and word[1].isalpha()]
# The words that start or part clauses and expressions are the likeliest to mislead a parser.
_STRUCTURAL = """
    ALL AND ANY AS ASC BY CALL CASE COLLECT CONTAINS COUNT CREATE DELETE DETACH DISTINCT ELSE END ENDS EXISTS FALSE
    FILTER FINISH FOR FOREACH FROM GROUP IN INF INSERT IS LABELED LET LIMIT LOAD MATCH MERGE NAN NEXT NONE
    NORMALIZED NOT NULL OFFSET ON OPTIONAL OR ORDER PATH REDUCE REMOVE RETURN SEARCH SET SHORTEST SHORTESTPATH SHOW
    SKIP STARTS THEN TRAIL TRIM TRUE TYPED UNION UNWIND USE USING WHEN WHERE WITH XOR YIELD
"""
_MARKS = "( ) [ ] { } , . .. : :: ; $ = <> < > <= =~ += + - * / % ^ | || & ! 1 1.5 'a' `a` $p x /* */ // ' \" `"
STRUCTURAL, MARKS = _STRUCTURAL.split(), _MARKS.split()


def words_of(text, version):
    """The tokens of a text, each with the space before it."""
    ends = [token.end for token in tokenize(text, version)[:-1]]
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def mutated(choose, words):
    words = list(words)
    for change in choose.several(lambda: choose.pick(_CHANGES), 1, 3, 5):
        if words:
            change(choose, words, choose.below(len(words)))
    return "".join(words)


def _keyword(choose):
    return choose.pick(KEYWORDS if choose.one_in(4) else STRUCTURAL)


def _token(choose):
    return " " + (choose.pick(MARKS) if choose.one_in(2) else _keyword(choose)) + " "


def _rename(choose, words, _at):
    """One name becomes a keyword wherever it stands, so the query stays well scoped."""
    if names := [word.strip() for word in words if word.strip().isidentifier() and not word.isupper()]:
        old, new = choose.pick(names), _keyword(choose)
        words[:] = [word.replace(old, new) if word.strip() == old else word for word in words]


def _drop(choose, words, at):
    del words[at : at + choose.pick((1, 1, 1, 2, 3))]


def _insert(choose, words, at):
    words.insert(at, _token(choose))


def _replace(choose, words, at):
    words[at] = _token(choose)


def _swap(_choose, words, at):
    words[at : at + 2] = [f" {word}" for word in reversed(words[at : at + 2])]


def _copy(choose, words, at):
    start = choose.below(len(words))
    words[at:at] = [" ", *words[start : start + 1 + choose.below(5)], " "]


def _join(_choose, words, at):
    words[at] = words[at].lstrip()


def _unwrap(_choose, words, at):
    """Takes away a pair of parentheses, which leaves precedence to the parser."""
    opened = []
    for index in range(at, len(words)):
        if words[index].strip() == "(":
            opened.append(index)
        elif words[index].strip() == ")" and opened:
            words[opened.pop()] = words[index] = " "
            return


_CHANGES = (_rename, _rename, _rename, _drop, _drop, _insert, _insert, _replace, _swap, _copy, _join, _unwrap)
