"""Follow nodes and relationships through the clauses of a query."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from cypherguard.analysis import catalog
from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.bindings import Bindings
from cypherguard.analysis.access.demands import Demand, any_of, of_condition
from cypherguard.analysis.access.expressions import Expressions, TooInvolved
from cypherguard.analysis.access.indexes import hit_column
from cypherguard.analysis.access.layout import Layout
from cypherguard.analysis.access.secrets import Secrets
from cypherguard.analysis.access.updates import update
from cypherguard.analysis.access.values import Source, Value
from cypherguard.analysis.rows import column_name
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Flow(Expressions):
    """`stars` holds the variables that each `*` stands for, by the id of its clause."""

    def __init__(self, text: str, secrets: Secrets) -> None:
        super().__init__(secrets)
        self._text = text
        self.stars: dict[int, list[str]] = {}
        self._returns: dict[int, list[tuple[n.Node, Value]]] = {}

    def statement(self, tree: n.Statement, redacted: bool) -> None:
        try:
            self.query(tree.query, Bindings())
        except TooInvolved:
            self.secrets.refuse(tree.query, "too-large", "The loops in this query are too involved to follow.")
            return
        for last in () if redacted else _last_clauses(tree.query):
            for syntax, value in self._returns.get(id(last), ()):
                self.secrets.opened(syntax, v.anywhere(value), "A whole node, relationship or path", "whole-element")

    def query(self, query: n.Query, scope: Bindings, importable: Bindings | None = None) -> dict[str, Value]:
        """The columns. A leading WITH imports from `importable`."""
        if isinstance(query, n.Block):
            return self.query(query.query, scope, importable)
        if isinstance(query, n.Next):
            columns = self.query(query.steps[0], scope, importable)
            for step in query.steps[1:]:
                columns = self.query(step, scope._replace(local={}).binding(columns))
            return columns
        if isinstance(query, n.SingleQuery):
            for at, clause in enumerate(query.clauses):
                if importable is not None and at == 0 and isinstance(clause, n.With):
                    scope = self._import(clause, importable)
                else:
                    scope = self._clause(clause, scope)
            return dict(scope.local) if isinstance(query.clauses[-1], n.Return) else {}
        if isinstance(query, n.Conditional):
            self.each((branch.condition for branch in query.branches), scope)
        results = [self.query(branch, scope, importable) for branch in _branches(query)]
        names = {name for columns in results for name in columns}
        return {name: v.either(columns.get(name, v.NOTHING) for columns in results) for name in names}

    def _import(self, clause: n.With, around: Bindings) -> Bindings:
        _, names, unsure = around.starred()
        if not clause.star:  # a first WITH that lists no variable imports none, and its patterns start afresh
            return self._projection(clause, Bindings(names, {}, frozenset(names)))
        return self._projection(clause, Bindings(names, {}, unsure))

    def _clause(self, clause: n.Clause, scope: Bindings) -> Bindings:
        match clause:
            case n.Match():
                return self._match(clause, scope)
            case n.Projection():
                return self._projection(clause, scope)
            case n.Unwind(source, variable):
                return scope.binding({variable.name: v.items(self.value(source, scope))})
            case n.Let(items):
                return scope.binding({column_name(item) or "": self.value(item.expression, scope) for item in items})
            case n.Filter(condition):
                self.value(condition, scope)
            case n.Paging():
                self.each((*(item.expression for item in clause.order_by), clause.skip, clause.limit), scope)
            case n.ProcedureCall():
                return self._call(clause, scope)
            case n.Subquery():
                return self._subquery(clause, scope)
            case n.LoadCsv(source, variable):
                self.value(source, scope)
                return scope.binding({variable.name: v.NOTHING})
            case n.Create() | n.Merge() | n.Set() | n.Remove() | n.Delete() | n.Foreach():
                return self._write(clause, scope)
            case n.Finish() | n.Use() | n.Command():  # the last two are refused as a whole
                pass
            case _:
                self.secrets.refuse(clause, "opaque", "This clause could show hidden data.")
        return scope

    def _match(self, clause: n.Match, scope: Bindings) -> Bindings:
        search = clause.search
        scored = scope.binding({search.score.name: v.NOTHING}) if search and search.score else scope
        inner = self.searched(clause.patterns, clause.where, scored)
        if search:
            self.each((search.index, search.value, search.analyzer, search.where, search.skip, search.limit), inner)
        for hint in clause.hints:
            for key in hint.properties:
                self.lookup(hint, self.each(hint.variables, inner), key)
        if not clause.optional:
            return inner
        # What an OPTIONAL MATCH demands of a bound variable holds only inside it.
        return scope.binding(
            {
                name: value | scope.value(name) if scope.has(name) else value
                for name, value in inner.local.items()
                if not scope.has(name) or name in scope.unsure
            }
        )

    def searched(self, patterns: Iterable[n.Pattern], where: n.Expression | None, scope: Bindings) -> Bindings:
        layout = Layout(patterns, where)
        before = {name: scope.value(name) for name in layout.named if scope.has(name)}
        settled = {layout.named[name]: before[name] for name in before if name not in scope.unsure}
        kept = {}
        for slot, value in settled.items():
            sources = {source for source in v.anywhere(value) if source.is_node == slot.is_node}
            if slot.stated == Demand():  # then it may stand in a CREATE, where no test can be added
                kept[slot] = sources
            slot.demand(any_of(source.demand for source in sources))
        layout.infer(self.secrets.patterns)
        for slot in layout.slots:
            if slot not in settled:  # what is bound was judged where it was found
                self.secrets.found(slot.syntax, slot.source(), slot.stated.among)
        values = {slot: v.being([slot.source(), *kept.get(slot, ())]) for slot in layout.slots}

        single = {name: values[slot] for name, slot in layout.named.items()}
        names = {name: v.under(v.ITEM, value) if name in layout.lists else value for name, value in single.items()}
        names |= {name: names[name] | before[name] for name in before if name in scope.unsure}
        for name, slots in layout.paths.items():
            names[name] = v.under(v.ON_PATH, v.either(values[slot] for slot in slots))
        inner = scope.binding(names)

        def inside(group: Collection[str]) -> Bindings:
            return inner.binding({name: single[name] for name in group}) if group else inner

        later = {name for name in names if not scope.has(name)}
        for element, slot, group in layout.elements:
            later.discard(element.variable.name if element.variable else "")
            if element.labels or element.properties or element.where:
                here = inside(group).doubting(later)
                self.each((element.labels, element.properties, element.where), here)
                if isinstance(element.properties, n.MapLiteral):
                    for entry in element.properties.entries:
                        self.lookup(entry, values[slot], entry.key)
                elif element.properties:
                    self.secrets.opened(element.properties, v.itself(values[slot]), "A map of unknown keys")
        for condition, group in layout.conditions:
            self.value(condition, inside(group))
        self.each([where], inner)
        return inner

    def _projection(self, clause: n.Projection, scope: Bindings) -> Bindings:
        found = [(item, self.value(item.expression, scope)) for item in clause.items]
        columns = {column_name(item) or self._text[item.start : item.end]: value for item, value in found}
        starred = dict(scope.local) if clause.star else {}
        if clause.star:
            self.stars[id(clause)] = sorted(starred.keys() - scope.outer.keys() - columns.keys())
        self._returns[id(clause)] = [*found, (clause, v.either(starred[name] for name in starred.keys() - columns))]
        # ORDER BY and WHERE see the old variables beside the new, unless rows were merged.
        both = scope.binding({name: value | scope.local.get(name, v.NOTHING) for name, value in columns.items()})
        if not clause.star and (clause.distinct or may_group(clause)):
            both = both.doubting(scope.local.keys() - columns)
        keys = (clause.group_by and clause.group_by.keys) or ()
        self.each(keys, both.doubting(name for name in columns if not scope.has(name)))
        self.each((*(item.expression for item in clause.order_by), clause.skip, clause.limit), both)
        self.each([clause.where] if isinstance(clause, n.With) else (), both)
        return scope._replace(local=starred).binding(columns)

    def _call(self, call: n.ProcedureCall, scope: Bindings) -> Bindings:
        given = self.each(call.arguments or (), scope)
        self.secrets.opened(call, v.anywhere(given), "A procedure that is given an element")
        hit, yields = hit_column(call), call.yields or n.Yield()

        def column(name: str, variable: n.Variable) -> Value:
            if name != hit:
                return v.NOTHING if hit else v.scattered(given)
            demand = Demand() if call.optional else of_condition(yields.where, variable)
            return v.being([Source(hit == "node", demand, id(call))])

        variables = [(item.column, item.alias or n.Variable(item.column)) for item in yields.items]
        names = {variable.name: column(name, variable) for name, variable in variables}
        self._returns[id(call)] = [(call, v.either(names.values()) if names else v.ANYTHING if hit else v.NOTHING)]
        scope = scope.binding(names)
        self.each([yields.where], scope)
        return scope

    def _subquery(self, call: n.Subquery, scope: Bindings) -> Bindings:
        if call.star:
            columns = self.query(call.query, scope.starred())
        elif call.imports is None:
            columns = self.query(call.query, Bindings(), scope)
        else:
            imported = {variable.name: scope.value(variable.name) for variable in call.imports}
            columns = self.query(call.query, Bindings({}, imported, scope.unsure))
        # `RETURN *` lists what was imported too, with what the subquery demanded of it.
        scope = scope.binding(
            {name: value | scope.value(name) if scope.has(name) else value for name, value in columns.items()}
        )
        if batches := call.transactions:
            scope = scope.binding({batches.status.name: v.NOTHING} if batches.status else {})
            self.each(batches.parts, scope)
        return scope

    def _write(self, clause: n.Create | n.Merge | n.Set | n.Remove | n.Delete | n.Foreach, scope: Bindings) -> Bindings:
        secrets = self.secrets
        if isinstance(clause, n.Create):
            for element in (element for pattern in clause.patterns for element in pattern.elements):
                if (variable := getattr(element, "variable", None)) and not scope.has(variable.name):
                    self.created.add(id(element))
            return self.searched(clause.patterns, None, scope)
        if isinstance(clause, n.Merge):
            on_trust = secrets.rewritten and not (secrets.schema and secrets.schema.label_sets is not None)
            if on_trust and (secrets.policy.hidden_labels or secrets.owners(True, None)):
                message = "MERGE could match a node that is not available."
                secrets.refuse(clause, "hidden-write", message, "Use MATCH, or CREATE.")
            # Its pattern takes no WHERE, so nothing that is taken on trust can be tested.
            rewritten, secrets.rewritten = secrets.rewritten, False
            scope = self.searched([clause.pattern], None, scope)
            secrets.rewritten = rewritten
            for action in clause.actions:
                self._write(action.update, scope)
        elif isinstance(clause, n.Delete):
            nodes = any(source.is_node for source in v.anywhere(self.each(clause.targets, scope)))
            if nodes and (secrets.policy.hidden_labels or secrets.policy.hidden_relationship_types):
                secrets.refuse(clause, "hidden-write", "This node could have relationships that are not available.")
        elif isinstance(clause, n.Foreach):
            inner = scope.binding({clause.variable.name: v.items(self.value(clause.source, scope))})
            for step in clause.clauses:
                inner = self._clause(step, inner)
        else:
            for item in clause.items:
                update(self, item, scope)
        return scope


def may_group(clause: n.Projection) -> bool:
    parts = (part for item in clause.items for part in walk(item.expression, skip=n.Query))
    return clause.group_by is not None or any(map(_may_aggregate, parts))


def _may_aggregate(node: n.Node) -> bool:
    if not isinstance(node, n.FunctionCall):
        return isinstance(node, n.CountStar)
    name = ".".join(node.name)
    function = catalog.function(name, 25) or catalog.function(name, 5) or catalog.plugin_function(name)
    return function is None or function.aggregating


def _branches(query: n.Query) -> list[n.Query]:
    if isinstance(query, n.Conditional):
        return [*(branch.query for branch in query.branches), *([query.default] if query.default else [])]
    assert isinstance(query, n.Union)
    return list(query.branches)


def _last_clauses(query: n.Query) -> list[n.Clause]:
    """The clauses whose rows the caller gets."""
    if isinstance(query, n.SingleQuery):
        return [query.clauses[-1]]
    if isinstance(query, n.Block | n.Next):
        return _last_clauses(query.query if isinstance(query, n.Block) else query.steps[-1])
    return [clause for branch in _branches(query) for clause in _last_clauses(branch)]
