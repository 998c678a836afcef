"""How tightly operators bind, for the builder and the printer."""

OR, XOR, AND, NOT, COMPARISON, PREDICATE, SUM, PRODUCT, POWER, SIGN, ATOM = range(11)

LEVELS = {
    "OR": OR,
    "XOR": XOR,
    "AND": AND,
    **dict.fromkeys(["=", "<>", "<", ">", "<=", ">="], COMPARISON),
    **dict.fromkeys(["IN", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~"], PREDICATE),
    **dict.fromkeys(["+", "-", "||"], SUM),
    **dict.fromkeys(["*", "/", "%"], PRODUCT),
    "^": POWER,
}
