"""Random writes that reach their targets by every route. No value depends on the order of rows."""

PARAMETERS = {"map": {"text": "p"}, "stolen": {"text": "p", "tenant": "b"}, "key": "text", "label": "Memory"}

_LABELS = (":Memory",) * 9 + (
    ":Note",
    ":Note",
    ":Customer",
    ":Country",
    "",
    ":Memory|Note",
    ":Memory&Note",
    ":!Customer",
)
_TYPES = (":ABOUT",) * 5 + (":KNOWS", "", ":ABOUT|KNOWS")
_NEW_LABELS = (":Memory",) * 9 + (":Note", ":Memory:Note", ":Memory:Customer", "", ":Country", ":$($label)")
_KEYS = ("text",) * 7 + ("rank", "rank", "tenant")


def write_query(random):
    return _Writer(random).query()


class _Writer:
    def __init__(self, random):
        self.pick, self.chance = random.choice, lambda share: random.random() < share
        self.nodes, self.relationships, self.paths, self.count = [], [], [], 0

    def query(self):
        parts = [self.match() for _ in range(self.pick((0, 1, 1, 1, 1, 2)))]
        parts += [self.carry() for _ in range(self.pick((0, 0, 1, 1, 2)) if self.nodes else 0)]
        parts += [self.write() for _ in range(self.pick((1, 1, 1, 2)))]
        return " ".join([*parts, self.pick(("", "", "RETURN count(*) AS n"))]).strip()

    def fresh(self, pool=None):
        self.count += 1
        if pool is not None:
            pool.append(f"v{self.count}")
        return f"v{self.count}"

    def node(self):
        """The latest variable more often, so that what was carried is also written."""
        return self.nodes[-1] if self.chance(0.6) else self.pick(self.nodes)

    def found(self):
        key = self.pick(("", f" {{id: {self.pick((0, 1, 2))}}}"))
        return f"({self.fresh(self.nodes)}{self.pick(_LABELS)}{key})"

    def match(self):
        pattern = self.found()
        if self.chance(0.4):
            left, right = self.pick((("-", "->"), ("-", "->"), ("<-", "-"), ("-", "-")))
            hop = (
                f"{self.pick(_TYPES)}*1..2" if self.chance(0.15) else self.fresh(self.relationships) + self.pick(_TYPES)
            )
            pattern += f"{left}[{hop}]{right}{self.found()}"
            pattern = f"{self.fresh(self.paths)} = {pattern}" if self.chance(0.3) else pattern
        return f"{'OPTIONAL ' * self.chance(0.1)}MATCH {pattern}{f' WHERE {self.test(self.node())}' * self.chance(0.2)}"

    def test(self, x):
        forms = "{x}:Memory", "{x}:Memory OR {x}.id = 1", "NOT {x}:Customer", "{x}:Memory OR {x}:Note", "NOT {x}:Memory"
        return self.pick((*forms, "{x}:Memory AND {x}.id < 2", "{x}:Memory XOR {x}.id = 1")).format(x=x)

    def carry(self):
        a, b = self.node(), self.pick(self.nodes)
        values = [a, f"[{a}, {b}][0]", f"{{p: {a}, q: {b}}}.p", f"{{p: {a}, q: {b}}}['q']", f"coalesce({a}, {b})"]
        values += [f"CASE WHEN {a}.id = 1 THEN {a} ELSE {b} END", f"last([{b}] + [{a}])"]
        values += [f"reduce(s = {a}, e IN [{b}] | e)", f"head([e IN [{a}, {b}] WHERE {self.test('e')}])"]
        values += [f"{end}Node({each})" for each in self.relationships for end in ("start", "end")]
        values += [f"nodes({each})[1]" for each in self.paths]
        x, label = self.fresh(), self.pick(_LABELS)
        adding = [f"WITH *, {self.pick(values)} AS {x}"] * 4 + [
            f"UNWIND [{a}, {b}] AS {x}",
            f"CALL ({a}) {{ RETURN {a} AS {x} UNION MATCH ({x}{label} {{id: 1}}) RETURN {x} }}",
            f"CALL () {{ MATCH ({a}{label} {{id: 1}}) RETURN {a} AS {x} }}",
            f"CALL ({a}) {{ WITH collect({a}) AS all UNWIND all AS {x} RETURN {x} }}",
            f"UNWIND COLLECT {{ MATCH ({a})--(e{label}) RETURN e }} AS {x}",
            f"UNWIND [({a})-[:ABOUT]-(e{label}) | e] AS {x}",
        ]
        narrowing = [f"WITH * WHERE {self.test(a)}", f"MATCH ({a}:Memory)", f"OPTIONAL MATCH ({a}:Memory)"]
        narrowing += [f"CALL ({a}) {{ MATCH ({a}:Memory) RETURN count(*) AS {x} }}"]
        if self.chance(0.08) and a != b:
            self.nodes, self.relationships, self.paths = [b, a], [], []
            return f"WITH {a} AS {b}, {b} AS {a} WHERE {self.test(a)}"
        if self.chance(0.3):
            return self.pick(narrowing)
        self.nodes.append(x)
        return self.pick(adding)

    def write(self):
        if not self.nodes or self.chance(0.3):
            return self.make()
        a = self.node()
        if self.chance(0.12):
            return f"FOREACH (e IN [{a}, {self.pick(self.nodes)}] | {self.change('e')})"
        if self.chance(0.08):
            return f"WITH * CALL ({a}) {{ {self.change(a)} }}"
        if self.relationships and self.chance(0.4):
            return self.pick(("DELETE {}", "SET {}.text = 'x'", "SET {} = {{rank: 1}}")).format(
                self.pick(self.relationships)
            )
        return f"DETACH DELETE {self.pick(self.paths)}" if self.paths and self.chance(0.3) else self.change(a)

    def change(self, x):
        return self.pick((self.assign(x),) * 6 + (f"DETACH DELETE {x}",) * 2 + (self.remove(x), f"DELETE {x}"))

    def remove(self, x):
        return f"REMOVE {x}{self.pick(('.text', '.rank', '.tenant', '[$key]', ':Memory', ':Note', ':Country'))}"

    def assign(self, x):
        key = self.pick(_KEYS)
        forms = [f"{x}.{key} = 'b'"] * 5 + [
            f"{x} += {{{key}: 'b'}}",
            f"{x} += $map",
            f"{x}[$key] = 'b'",
            f"{x}.{key} = null",
        ]
        forms += [
            f"{x} += $stolen",
            f"{x} = {{id: 1}}",
            f"{x}['ten' + 'ant'] = 'b'",
            f"{x}{self.pick(_NEW_LABELS) or ':Note'}",
        ]
        return f"SET {self.pick(forms)}"

    def make(self):
        keyword, old = self.pick(("CREATE", "CREATE", "MERGE")), [*self.nodes]
        new = []

        def end(bound):
            if bound and old and self.chance(0.6):
                return f"({self.pick(old)})"
            keys = self.pick(("id: 9", "id: 1", "id: 1", "id: 9, text: 'x'") * 3 + ("id: 1, tenant: 'b'",))
            return f"({self.fresh(new)}{self.pick(_NEW_LABELS)} {{{keys}}})"

        hop = (
            f"-[{self.fresh(self.relationships)}{self.pick((':ABOUT',) * 6 + (':KNOWS',))}]->"
            if self.chance(0.5)
            else ""
        )
        text = f"{keyword} {end(True)}{hop}{end(True)}" if hop else f"{keyword} {end(False)}"
        self.nodes += new
        if keyword == "MERGE" and self.chance(0.5):
            text += f" ON {self.pick(('CREATE', 'MATCH'))} {self.assign(self.node())}"
        return f"WITH 1 AS one UNWIND range(1, 6) AS i {text}" if not old and self.chance(0.1) else text
