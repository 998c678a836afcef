"""How well `search_context` ranks the company's episodes, with and without the cross-encoder.

    python -m tests.tools.ranking

The questions and their one right episode are model-labelled, and were written before either ranking was run.
"""

import contextlib

from cypherguard import Neo4jDatabase, Policy
from cypherguard.examples import company
from cypherguard.tools import CrossEncoder
from tests.servers.neo4j import Server
from tests.tools.cross_encoder import model_folder

QUESTIONS = {
    "Why did the patch irritate patients' skin?": "Skin complaints",
    "Which glue does Pulsara use now?": "Skin complaints",
    "Why did the patch lose hours of data?": "Gaps in recordings",
    "How good is the patch at detecting an irregular heartbeat?": "Rhythm detection study",
    "Is a Pulsara for kids planned?": "Patch roadmap",
    "Is the oxygen sensor less accurate for Black patients?": "Accuracy across skin tones",
    "Can Oxilume sensors be disinfected with bleach?": "Cracked clips",
    "Why did the Oxilume sensor break?": "Cracked clips",
    "Did the inspection of our supplier find any problems?": "Sensor supplier audit",
    "Why does the pump alarm go off when nothing is blocked?": "False occlusion alarms",
    "Has the pump ever given an overdose?": "Tenfold dose",
    "Why is the Driptide pump not sold in Canada?": "Canadian application",
    "What security concerns were raised about the pump?": "Canadian application",
    "What was wrong with the Driptide documentation?": "Design control audit",
    "Are hospitals buying the pump?": "Pump sales review",
    "How long does the portable pump run before it needs charging?": "Battery life",
    "Why is the Driptide Go launch delayed?": "Battery life",
    "What happens to Driptide Go if it falls on the floor?": "Drop test",
    "Why is Somnara recruiting so slowly?": "Trial enrolment",
    "How loud is Somnara?": "Blower noise",
    "Does Somnara leak for men with facial hair?": "Mask fit",
    "Why was the thermometer discontinued?": "End of the thermometer",
    "Which firmware version fixed the memory bug?": "Gaps in recordings",
    "How many patients took part in the Pulsara study?": "Rhythm detection study",
}


def measure(db, reranker):
    """How often the right episode comes first, and the mean reciprocal rank over the first 10."""
    toolset, ranks = company.toolset(db, reranker=reranker), []
    for question, title in QUESTIONS.items():
        lines = toolset.start().answer("search_context", {"query": question, "scope": "episodes"}).text.split("\n")
        assert lines[0].startswith("ranked sample"), lines
        ranks.append(next((rank for rank, line in enumerate(lines) if f'"{title}"' in line), None))
    return ranks.count(1), sum(1 / rank for rank in ranks if rank) / len(ranks)


def compare(server):
    server.reset()
    db = Neo4jDatabase(driver=server.driver, policy=Policy(read_only=False, allow={"schema"}))
    company.load(db)
    return {"full text": measure(db, None), "reranked": measure(db, CrossEncoder(model_folder()))}


if __name__ == "__main__":
    with contextlib.closing(Server()) as server:
        for name, (first, reciprocal) in compare(server.start()).items():
            print(f"{name}: first in {first} of {len(QUESTIONS)}, mean reciprocal rank {reciprocal:.2f}")
