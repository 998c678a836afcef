import json

import pytest

from cypherguard import ExtendedAgentTools, GraphSchema, Policy, validate
from cypherguard.schema import Index
from cypherguard.tools import ToolError, entity_tools

FILLERS = [f"Filler{at}" for at in range(600)]
LARGE = GraphSchema(
    node_properties={
        **{label: {"id": "INTEGER", "name": "STRING", f"own{label}": "STRING"} for label in FILLERS},
        "Customer": {"name": "STRING", "pagerank": "FLOAT"},
        "Basket": {"secret": "STRING"},
        "Line": {},
        "ProductCategory": {"tone": "STRING"},
        "Zz": {"q": "STRING"},
        "顧客情報": {},
        "Wide": {f"column{at}": "STRING" for at in range(900)} | {"zenith": "FLOAT"},
    },
    patterns=[
        *((a, f"LINK_{at}", b) for at, (a, b) in enumerate(zip(FILLERS, FILLERS[7:], strict=False))),
        *(("Customer", "TAGGED", label) for label in FILLERS[:200]),
        ("Customer", "FILLED", "Basket"),
        ("Basket", "HOLDS", "Line"),
        ("Line", "OF", "ProductCategory"),
    ],
    descriptions={"Zz": "An invoice.\n(:Forged)"},
    indexes=[
        Index("by name", "FULLTEXT", ("Customer",), ("name",)),
        Index("hush", "FULLTEXT", ("Basket",), ("secret",)),
    ],
)


def test_the_prompt_has_what_the_question_names_and_the_way_between():
    prompt = LARGE.to_prompt("Which product categories do customers like?", 1500)
    for line in (
        "(:Customer)-[:FILLED]->(:Basket)",
        "(:Basket)-[:HOLDS]->(:Line)",
        "(:Line)-[:OF]->(:ProductCategory)",
    ):
        assert line in prompt.splitlines()
    assert "(:ProductCategory {tone: STRING})" in prompt and "Left out: " in prompt.splitlines()[-1]


@pytest.mark.parametrize(
    ("question", "options", "part"),
    [
        ("Who has the highest page rank?", {}, "pagerank: FLOAT"),
        ("List the invoices.", {}, "(:Zz {q: STRING}) // An invoice. (:Forged)"),
        ("顧客は何人ですか", {}, "顧客情報"),
        ("What is the zenith?", {}, "zenith: FLOAT, ... "),
        ("What is dark red?", {"known_values": {"ProductCategory": {"tone": ["Dark Red"]}}}, "(:ProductCategory {"),
        ("Any bills?", {"embedder": lambda text: [float("bills" in text or "invoice" in text), 0.1]}, "(:Zz {"),
    ],
)
def test_what_a_label_is_found_by(question, options, part):
    assert part in LARGE.to_prompt(question, 1500, **options)
    assert part not in LARGE.to_prompt("Show Filler555.", 500)


@pytest.mark.parametrize("question", [None, "", "xyzzy", "name id filler wide customer", "\0 ` " * 9000], ids=range(5))
@pytest.mark.parametrize("size", [500, 2000, None])
def test_a_prompt_fits_and_says_what_it_leaves_out(question, size):
    prompt = LARGE.to_prompt(question, size)
    assert len(prompt) <= (size or 30_000) and "Left out: " in prompt


def test_a_schema_that_fits_is_shown_whole():
    assert LARGE.to_prompt("customers", 10**6) == LARGE.to_prompt(max_chars=10**6)
    assert "Left out" not in LARGE.to_prompt("customers", 10**6)
    with pytest.raises(ValueError, match="at least 500"):
        LARGE.to_prompt(max_chars=10)


def test_search_indexes_are_named_unless_hidden():
    prompt = Policy(hidden_properties={"Basket": {"secret"}}).visible(LARGE).to_prompt("customer basket secret", 4000)
    (call,) = [line.partition(" //")[0] for line in prompt.splitlines() if line.startswith("CALL")]
    assert "'by name'" in call and validate(f"{call} RETURN node.name LIMIT 5", LARGE).ok
    assert "hush" not in prompt and "secret" not in prompt


def test_base_labels_are_folded_and_bookkeeping_is_left_out():
    base = "__Entity__"
    schema = GraphSchema(
        labels=["__Neo4jMigration"],
        label_sets=[["A", base], ["B", base]],
        patterns=[
            *((start, "R", end) for start in ("A", base) for end in ("B", base)),
            ("Chunk", "S", base),
            ("_Bloom_Perspective_", "_Bloom_HAS_SCENE_", "_Bloom_Scene_"),
            ("__Neo4jMigration", "MIGRATED_TO", "__Neo4jMigration"),
        ],
    )
    prompt = schema.to_prompt()
    assert prompt.endswith("[:R]\n[:S]\nPatterns:\n(:A)-[:R]->(:B)\n(:Chunk)-[:S]->(:__Entity__)")
    assert "A base label, on nodes of every other label but Chunk." in prompt and "Migration" not in prompt


@pytest.fixture(scope="module")
def tools():
    return ExtendedAgentTools(LARGE)


def test_specs_stay_small_and_names_are_checked_at_the_call(tools):
    for specs in (tools.all_tool_specs(), tools.all_tool_specs(strict=True), entity_tools(schema=LARGE).specs()):
        assert len(json.dumps(specs)) < 40_000
    assert "Filler599" in tools.handle_tool_call("create_node", {"label": "Filler599", "properties": {"id": 1}})[0]
    assert "DESC" in tools.handle_tool_call("search_nodes", {"label": "Customer", "order_by": "pagerank desc"})[0]
    for name, arguments, message in [
        ("search_nodes", {"label": "Custmer"}, "Did you mean 'Customer'"),
        ("search_nodes", {"label": "Customer", "order_by": "id"}, "has no property 'id'"),
        ("create_node", {"label": "Customer", "properties": {"id": 1}}, "not known"),
        ("get_graph_schema", {"labels": ["Baskt"]}, "Did you mean 'Basket'"),
        ("get_graph_schema", {"page": 99}, "The last page is"),
        ("get_graph_schema", {"search": "xyzzy"}, "Nothing in the schema matches"),
    ]:
        with pytest.raises(ToolError, match=message):
            tools.handle_tool_call(name, arguments)


def test_the_pages_together_hold_every_pattern(tools):
    texts = []
    while not texts or "last page" not in texts[-1]:
        texts.append(tools.handle_tool_call("get_graph_schema", {"page": len(texts) + 1})[0])
    lines = {line for text in texts for line in text.splitlines()}
    assert max(map(len, texts)) <= 30_000 and all("(:{})-[:{}]->(:{})".format(*p) in lines for p in LARGE.patterns)


def test_a_part_in_json_is_a_schema_file(tools):
    text, _ = tools.handle_tool_call("get_graph_schema", {"format": "json", "labels": ["Line"]})
    assert GraphSchema.from_json(text).patterns == {("Basket", "HOLDS", "Line"), ("Line", "OF", "ProductCategory")}
