"""Statements, queries, clauses and commands."""

from __future__ import annotations

from cypherguard.syntax import nodes as n
from cypherguard.syntax.precedence import ATOM
from cypherguard.syntax.printer.expressions import key, operand
from cypherguard.syntax.printer.pieces import Pieces, joined, led, prints, spaced
from cypherguard.syntax.quoting import backticked, quote_name, quote_string


def _dotted(name: tuple[str, ...]) -> Pieces:
    return joined(map(key, name), ".")


def _paging(node: n.Projection | n.Paging | n.Yield) -> Pieces:
    return spaced(led("ORDER BY", joined(node.order_by)), led("SKIP", node.skip), led("LIMIT", node.limit))


@prints(n.Statement)
def statement(node: n.Statement) -> Pieces:
    return spaced(node.mode, led("CYPHER", spaced(node.version and str(node.version), *node.options)), node.query)


@prints(n.Option)
def option(node: n.Option) -> Pieces:
    return [key(node.key), "=", key(node.value)]


@prints(n.SingleQuery)
def single_query(node: n.SingleQuery) -> Pieces:
    return spaced(*node.clauses)


@prints(n.Union)
def union(node: n.Union) -> Pieces:
    return joined(node.branches, " UNION " if node.distinct else " UNION ALL ")


@prints(n.Next)
def next_(node: n.Next) -> Pieces:
    return joined(node.steps, " NEXT ")


@prints(n.When)
def when(node: n.When) -> Pieces:
    return spaced("WHEN", node.condition, "THEN", node.query)


@prints(n.Conditional)
def conditional(node: n.Conditional) -> Pieces:
    return spaced(*node.branches, led("ELSE", node.default))


@prints(n.Block)
def block(node: n.Block) -> Pieces:
    return spaced(node.use, "{", node.query, "}")


@prints(n.Use)
def use(node: n.Use) -> Pieces:
    return ["USE ", joined(map(backticked, node.graph), ".") if isinstance(node.graph, tuple) else node.graph]


@prints(n.Hint)
def hint(node: n.Hint) -> Pieces:
    properties = node.properties and ["(", joined(map(key, node.properties)), ")"]
    return ["USING ", node.kind, " ", joined(node.variables), node.label and [":", node.label], properties]


@prints(n.Search)
def search(node: n.Search) -> Pieces:
    index = [node.kind, " INDEX ", key(node.index) if isinstance(node.index, str) else node.index]
    options = led("WITH ANALYZER", node.analyzer), led("WHERE", node.where), led("SKIP", node.skip)
    inside = spaced(index, "FOR", node.value, *options, "LIMIT", node.limit)
    return spaced("SEARCH", node.variable, "IN", ["(", inside, ")"], led("SCORE AS", node.score))


@prints(n.Match)
def match(node: n.Match) -> Pieces:
    keyword = "OPTIONAL MATCH" if node.optional else "MATCH"
    return spaced(keyword, node.mode, joined(node.patterns), *node.hints, node.search, led("WHERE", node.where))


@prints(n.ProjectionItem)
def projection_item(node: n.ProjectionItem) -> Pieces:
    return spaced(node.expression, led("AS", node.alias))


@prints(n.GroupBy)
def group_by(node: n.GroupBy) -> Pieces:
    return ["GROUP BY ", "ALL" if node.keys is None else joined(node.keys) or "()"]


@prints(n.SortItem)
def sort_item(node: n.SortItem) -> Pieces:
    return [node.expression, node.descending and " DESC"]


@prints(n.With, n.Return)
def projection(node: n.With | n.Return) -> Pieces:
    body = spaced(node.distinct and "DISTINCT", joined([node.star and "*", *node.items]), node.group_by, _paging(node))
    return spaced("WITH", body, led("WHERE", node.where)) if isinstance(node, n.With) else ["RETURN ", body]


prints(n.Paging)(_paging)


@prints(n.Unwind)
def unwind(node: n.Unwind) -> Pieces:
    if node.keyword == "FOR":
        return spaced("FOR", node.variable, "IN", node.source)
    return spaced("UNWIND", node.source, "AS", node.variable)


@prints(n.Let)
def let(node: n.Let) -> Pieces:
    return ["LET ", joined([item.alias, " = ", item.expression] for item in node.items)]


@prints(n.Filter)
def filter_(node: n.Filter) -> Pieces:
    return ["FILTER ", node.condition]


@prints(n.Finish)
def finish(_node: n.Finish) -> Pieces:
    return "FINISH"


@prints(n.YieldItem)
def yield_item(node: n.YieldItem) -> Pieces:
    return spaced(quote_name(node.column), led("AS", node.alias))


@prints(n.Yield)
def yield_(node: n.Yield) -> Pieces:
    return spaced("YIELD", joined(node.items) or "*", _paging(node), led("WHERE", node.where))


@prints(n.ProcedureCall)
def procedure_call(node: n.ProcedureCall) -> Pieces:
    arguments = node.arguments is not None and ["(", joined(node.arguments), ")"]
    return spaced(node.optional and "OPTIONAL", "CALL", [_dotted(node.name), arguments], node.yields)


@prints(n.InTransactions)
def in_transactions(node: n.InTransactions) -> Pieces:
    return spaced(*node.parts, led("REPORT STATUS AS", node.status))


@prints(n.Subquery)
def subquery(node: n.Subquery) -> Pieces:
    imports = "(*)" if node.star else node.imports is not None and ["(", joined(node.imports), ")"]
    return spaced(node.optional and "OPTIONAL", "CALL", imports, "{", node.query, "}", node.transactions)


@prints(n.LoadCsv)
def load_csv(node: n.LoadCsv) -> Pieces:
    separator = led("FIELDTERMINATOR", node.separator and quote_string(node.separator))
    return spaced("LOAD CSV", node.headers and "WITH HEADERS", "FROM", node.source, "AS", node.variable, separator)


@prints(n.Create)
def create(node: n.Create) -> Pieces:
    return [node.keyword, " ", joined(node.patterns)]


@prints(n.Assignment)
def assignment(node: n.Assignment) -> Pieces:
    return [operand(node.target, ATOM), " += " if node.merge else " = ", node.value]


@prints(n.LabelUpdate)
def label_update(node: n.LabelUpdate) -> Pieces:
    return joined([node.variable, *node.labels], ":")


@prints(n.Set, n.Remove)
def update(node: n.Set | n.Remove) -> Pieces:
    return ["SET " if isinstance(node, n.Set) else "REMOVE ", joined(node.items)]


@prints(n.MergeAction)
def merge_action(node: n.MergeAction) -> Pieces:
    return spaced("ON", node.event, node.update)


@prints(n.Merge)
def merge(node: n.Merge) -> Pieces:
    return spaced("MERGE", node.pattern, *node.actions)


@prints(n.Delete)
def delete(node: n.Delete) -> Pieces:
    return spaced(node.detach and "DETACH", "DELETE", joined(node.targets))


@prints(n.Foreach)
def foreach(node: n.Foreach) -> Pieces:
    return ["FOREACH (", spaced(node.variable, "IN", node.source, "|", *node.clauses), ")"]


@prints(n.Name)
def name(node: n.Name) -> Pieces:
    return backticked(node.value)  # commands have too many keywords to tell which names are safe


@prints(n.Glob)
def glob(node: n.Glob) -> Pieces:
    return node.text


@prints(n.SchemaCommand, n.AdminCommand, n.Show, n.Terminate)
def command(node: n.Command) -> Pieces:
    return spaced(*node.parts, node.yields, led("WHERE", node.where))
