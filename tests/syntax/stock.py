"""The generated lexer and parser on ANTLR's own runtime: what the fast ones are held to."""

import importlib.util
from functools import cache

from antlr4 import CommonTokenStream, InputStream
from antlr4.error.Errors import ParseCancellationException
from antlr4.error.ErrorStrategy import BailErrorStrategy
from antlr4.tree.Tree import TerminalNode

from cypherguard.syntax import tokenizer
from cypherguard.syntax.builder import build
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.generated.CypherLexer import CypherLexer
from cypherguard.syntax.nodes import Variable


@cache
def _parser_class():
    """A fresh copy of the module, since the lean runtime changes the imported class."""
    spec = importlib.util.find_spec("cypherguard.syntax.generated.CypherParser")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.CypherParser


def _lexer(text, version):
    lexer = CypherLexer(InputStream(text))
    lexer.version = version
    return lexer


def _until_fault(tokens):
    """After a token that no statement holds, the two lexers need not agree."""
    bad = (CypherLexer.UNCLOSED, CypherLexer.STRAY)
    return next(([*tokens[:at], start] for at, (kind, start, _) in enumerate(tokens) if kind in bad), tokens)


def both_lexings(text, version):
    """(type, start, end) from the tokenizer and from the generated lexer. `text` must have no Unicode escape."""
    ours = [(token.type, token.start, token.end) for token in tokenizer.tokenize(text, version)[:-1]]
    theirs = [(token.type, token.start, token.stop + 1) for token in _lexer(text, version).getAllTokens()]
    # Only the tokenizer asks whether a name is made of letters.
    theirs = [
        mine if mine == (CypherLexer.STRAY, *other[1:]) and other[0] == CypherLexer.IDENTIFIER else other
        for mine, other in zip([*ours, *[None] * len(theirs)], theirs, strict=False)
    ]
    return _until_fault(ours), _until_fault(theirs)


def full_ll_tree(text, version):
    """The AST from the stock parser with full lookahead, or None if the text is refused."""
    parser = _parser_class()(CommonTokenStream(_lexer(text, version)))
    parser._errHandler = BailErrorStrategy()
    parser.removeErrorListeners()
    try:
        return build(list(_trace(parser.statement(), parser.ruleNames)), version)[0]
    except (ParseCancellationException, Malformed):
        return None


def _trace(node, rule_names):
    if isinstance(node, TerminalNode):
        yield tokenizer.Token(node.symbol.type, node.symbol.text, node.symbol.start, node.symbol.stop + 1)
    elif rule_names[node.getRuleIndex()] in ("name", "variable"):
        word = node.start
        text = tokenizer.unquoted(word.text) if word.type == CypherLexer.QUOTED_NAME else word.text
        name = tokenizer.Token(CypherLexer.IDENTIFIER, text, word.start, word.stop + 1)
        yield name if rule_names[node.getRuleIndex()] == "name" else Variable(name.text, start=name.start, end=name.end)
    else:
        yield node.getRuleIndex()
        for child in node.children or ():
            yield from _trace(child, rule_names)
        yield None
