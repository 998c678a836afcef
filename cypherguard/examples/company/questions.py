"""Model-labelled questions about the company, each with calls that answer it in a fresh run."""

from __future__ import annotations

from typing import Any, NamedTuple


class GoldQuestion(NamedTuple):
    """Each part of `answer` is in the result of the last call. If `whole`, there is one item for each and no other."""

    question: str
    calls: list[tuple[str, dict[str, Any]]]
    answer: list[str]
    whole: bool = False


def _find(query: str, scope: str, **filters: Any) -> tuple[str, dict[str, Any]]:
    return "search_context", {"query": query, "scope": scope, "limit": 1, **filters}


GOLD_QUESTIONS = [
    GoldQuestion(
        "Who is in the firmware team?",
        [("get_employees", {"team": "firmware"})],
        ["Amara Oduya", "Benedek Saar", "Chiyo Marsh", "Dario Quill"],
        whole=True,
    ),
    GoldQuestion(
        "Who works on Somnara?",
        [("get_employees", {"product": "Somnara"})],
        ["Elif Norrby", "Greta Imani", "Hugo Tavish", "Isla Brandt"],
        whole=True,
    ),
    GoldQuestion(
        "Who works on Driptide?",
        [("get_employees", {"product": "Driptide"})],
        ["Amara Oduya", "Dario Quill", "Lorenz Pike"],
        whole=True,
    ),
    GoldQuestion(
        "Who in hardware works on Pulsara, and who is their manager?",
        [("get_employees", {"team": "Hardware", "product": "Pulsara"})],
        ["Farid Lenz", "Elif Norrby"],
    ),
    GoldQuestion(
        "Which monitoring products are there?",
        [("search_products", {"category": "monitoring"})],
        ["Oxilume", "Pulsara", "Thermik"],
        whole=True,
    ),
    GoldQuestion(
        "Which filings does the bedside pump have?",
        [("search_products", {"query": "bedside"})],
        ["K-1188", "CE-2391", "HC-5520", "under review", "withdrawn"],
    ),
    GoldQuestion(
        "Which teams are there?",
        [("list_nodes", {"label": "Team"})],
        ["Leadership", "Firmware", "Hardware", "Clinical Affairs", "Quality and Regulatory"],
        whole=True,
    ),
    GoldQuestion(
        "Who reports to Ingrid Valo?",
        [
            _find("Ingrid Valo", "nodes"),
            ("get_neighborhood", {"handle": "n1", "edge_types": ["REPORTS_TO"], "direction": "in"}),
        ],
        ["Tomas Reyl", "Hugo Tavish", "Kesi Varga"],
        whole=True,
    ),
    GoldQuestion(
        "When was K-1041 filed?", [_find("K-1041", "nodes"), ("get_details", {"handle": "n1"})], ["2022-03-14"]
    ),
    GoldQuestion("Which filing was withdrawn?", [_find("withdrawn filing", "edges")], ["HC-5520"]),
    GoldQuestion(
        "What caused the rash under the patch?",
        [_find("rash under the patch", "episodes"), ("get_details", {"handle": "p1"})],
        ["acrylic adhesive"],
    ),
    GoldQuestion(
        "What did the audit of Driptide find?",
        [_find("findings", "episodes", report_type="audit", product="Driptide"), ("get_details", {"handle": "p1"})],
        ["without signatures", "risk analysis"],
    ),
    GoldQuestion(
        "Who looked into the tenfold dose?",
        [_find("tenfold dose", "episodes"), ("get_neighborhood", {"handle": "p1"})],
        ["Dario Quill"],
    ),
]
