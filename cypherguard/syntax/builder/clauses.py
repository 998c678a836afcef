"""Clauses that read, project, call and write."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.literals import unescape
from cypherguard.syntax.builder.registry import Parts, after, builds, every, first, has, kind_of, names, refuse, words
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import Token


@builds("matchClause", "bareMatch")
def match(parts: Parts) -> n.Match:
    patterns, hints = [], []
    where = search = None
    mode: Any = None
    for part in parts:
        kind = type(part)
        if kind is n.Pattern:
            patterns.append(part)
        elif kind is Token:
            if part[0] in (T.REPEATABLE, T.DIFFERENT):
                mode = "REPEATABLE ELEMENTS" if part[0] == T.REPEATABLE else "DIFFERENT RELATIONSHIPS"
        elif kind is n.Hint:
            hints.append(part)
        elif kind is n.Search:
            search = part
        else:
            where = part
    return n.Match(tuple(patterns), where, kind_of(parts[0]) == T.OPTIONAL, mode, tuple(hints), search)


@builds("hint")
def hint(parts: Parts) -> n.Hint:
    variables = every(parts, n.Variable)
    kind = words([part for part in parts[1:] if part.end <= variables[0].start])
    name = after(parts, T.COLON)
    label = name and n.Label(name.text, start=name.start, end=name.end)
    return n.Hint(kind, variables, label, names(parts)[1:])


@builds("search25")
def search(parts: Parts) -> n.Search:
    index = parts[6].text if type(parts[6]) is Token else parts[6]
    values = (
        after(parts, *kinds) for kinds in [[T.FOR], [T.ANALYZER], [T.WHERE], [T.SKIP_, T.OFFSET], [T.LIMIT], [T.AS]]
    )
    return n.Search(parts[1], parts[4].text.upper(), index, *values)


@builds("unwindClause")
def unwind(parts: Parts) -> n.Unwind:
    return n.Unwind(parts[1], parts[3])


@builds("for25")
def for_(parts: Parts) -> n.Unwind:
    return n.Unwind(parts[3], parts[1], "FOR")


@builds("let25")
def let(parts: Parts) -> n.Let:
    pairs = zip(parts[1::4], parts[3::4], strict=True)
    return n.Let(tuple(n.ProjectionItem(value, alias, start=alias.start, end=value.end) for alias, value in pairs))


@builds("filter25")
def filter_(parts: Parts) -> n.Filter:
    return n.Filter(parts[-1])


@builds("finishClause")
def finish(_parts: Parts) -> n.Finish:
    return n.Finish()


@builds("loadCsvClause")
def load_csv(parts: Parts) -> n.LoadCsv:
    token = after(parts, T.FIELDTERMINATOR)
    separator = unescape(token.text[1:-1]) if token else None
    if separator is not None and len(separator) != 1:
        refuse(token, "A field terminator is one character.")
    return n.LoadCsv(after(parts, T.FROM), after(parts, T.AS), has(parts, T.HEADERS), separator)


@builds("useClause")
def use(parts: Parts) -> n.Use:
    return n.Use(first(parts, n.FunctionCall) or names(parts))


@builds("item")
def item(parts: Parts) -> n.ProjectionItem:
    return n.ProjectionItem(parts[0], parts[2] if len(parts) == 3 else None)


@builds("sortItem")
def sort_item(parts: Parts) -> n.SortItem:
    return n.SortItem(parts[0], len(parts) == 2 and parts[1][0] in (T.DESC, T.DESCENDING))


@builds("groupBy25")
def group_by(parts: Parts) -> n.GroupBy:
    return n.GroupBy(None if has(parts, T.ALL) else every(parts, n.Expression))


@builds("returnClause", "withClause", "pagingClause")
def projection(parts: Parts) -> n.Clause:
    items, order = [], []
    marked: dict[int, Any] = {}  # each keyword, with the expression after it if there is one
    keyword = 0
    for part in parts:
        kind = type(part)
        if kind is Token:
            keyword = part[0]
            marked[keyword] = None
        elif kind is n.ProjectionItem:
            items.append(part)
        elif kind is n.SortItem:
            order.append(part)
        else:
            marked[T.GROUP if kind is n.GroupBy else keyword] = part
    paging = (tuple(order), marked.get(T.SKIP_) or marked.get(T.OFFSET), marked.get(T.LIMIT))
    shared = (tuple(items), T.STAR in marked, T.DISTINCT in marked, marked.get(T.GROUP), *paging)
    if T.RETURN in marked:
        return n.Return(*shared)
    return n.With(*shared, marked.get(T.WHERE)) if T.WITH in marked else n.Paging(*paging)


@builds("procedureCall")
def procedure_call(parts: Parts) -> n.ProcedureCall:
    arguments = every(parts, n.Expression) if has(parts, T.LPAREN) else None
    return n.ProcedureCall(names(parts), arguments, first(parts, n.Yield), parts[0].type == T.OPTIONAL)


@builds("procedureYield", "listingYield")
def yield_(parts: Parts) -> n.Yield:
    skip, limit, where = after(parts, T.SKIP_, T.OFFSET), after(parts, T.LIMIT), after(parts, T.WHERE)
    return n.Yield(every(parts, n.YieldItem), every(parts, n.SortItem), skip, limit, where)


@builds("yieldItem")
def yield_item(parts: Parts) -> n.YieldItem:
    return n.YieldItem(parts[0].text, after(parts, T.AS))


@builds("subqueryClause")
def subquery(parts: Parts) -> n.Subquery:
    imports = every(parts, n.Variable) if has(parts, T.LPAREN) else None
    optional = parts[0].type == T.OPTIONAL
    return n.Subquery(after(parts, T.LBRACE), imports, has(parts, T.STAR), optional, first(parts, n.InTransactions))


@builds("inTransactions")
def in_transactions(parts: Parts) -> n.InTransactions:
    for keyword in (T.OF, T.ERROR, T.REPORT, T.DISJOINT):
        if len(uses := [part for part in parts if kind_of(part) == keyword]) > 1:
            refuse(uses[1], "IN TRANSACTIONS takes each of its options once.")
    status = after(parts, T.AS)
    kept = [part for part in parts if part is not status and kind_of(part) not in (T.REPORT, T.STATUS, T.AS)]
    return n.InTransactions(tuple(words([part]) or part for part in kept), status)


@builds("createClause")
def create(parts: Parts) -> n.Create:
    return n.Create(tuple(parts[1::2]), parts[0].text.upper())


@builds("mergeClause")
def merge(parts: Parts) -> n.Merge:
    actions = zip(parts[2::3], parts[3::3], parts[4::3], strict=True)
    built = (n.MergeAction(event.text.upper(), update, start=on.start, end=update.end) for on, event, update in actions)
    return n.Merge(parts[1], tuple(built))


@builds("setClause")
def set_(parts: Parts) -> n.Set:
    return n.Set(tuple(parts[1::2]))


@builds("setItem")
def set_item(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    target, merges = parts[0], parts[1].type == T.PLUS_EQ
    if type(target) is not n.Variable and (merges or type(target) not in (n.Property, n.Subscript)):
        refuse(target, "SET cannot assign to this.", "Write `n.key = value`, `n = map` or `n += map`.")
    return n.Assignment(target, parts[2], merges)


@builds("labelUpdate")
def label_update(parts: Parts) -> n.LabelUpdate:
    labels = tuple(parts[2::2])
    for label in labels:
        if type(label) is not n.Label and (type(label) is not n.DynamicLabel or label.any_of):
            refuse(label, "Only plain labels can be set or removed.", "Write `n:A:B`.")
    if parts[1].type == T.IS and len(labels) > 1:
        refuse(labels[1], "IS sets or removes one label.", "Write `n:A:B`.")
    return n.LabelUpdate(parts[0], labels)


@builds("removeClause")
def remove(parts: Parts) -> n.Remove:
    for target in parts[1::2]:
        if type(target) not in (n.LabelUpdate, n.Property, n.Subscript):
            refuse(target, "REMOVE takes a property or a label.", "DELETE removes nodes and relationships.")
    return n.Remove(tuple(parts[1::2]))


@builds("deleteClause")
def delete(parts: Parts) -> n.Delete:
    return n.Delete(every(parts, n.Expression), parts[0].type == T.DETACH)


@builds("foreachClause")
def foreach(parts: Parts) -> n.Foreach:
    body = parts[6]
    if type(body) is not n.SingleQuery:
        refuse(body, "FOREACH takes clauses without braces.")
    return n.Foreach(parts[2], parts[4], body.clauses)
