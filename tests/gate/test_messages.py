"""What users and models read. After changing a message: python -m tests.gate.test_messages, and review the diff."""

from pathlib import Path

from cypherguard import Policy, validate
from tests.cases import MOVIES, rows

SNAPSHOT = Path(__file__).with_name("messages.txt")


def rendered():
    lines = []
    for row in [*rows("findings"), *(row for row in rows("gate") if row["rule"] in ("schema", "semantic"))]:
        report = validate(row["query"], MOVIES, Policy(**row.get("policy", {})), row.get("parameters"))
        if report.diagnostics:
            lines += ascii(row["query"])[1:-1], *(f"    {found}" for found in report.diagnostics)
    return "\n".join(lines) + "\n"


def test_messages_read_as_recorded():
    assert rendered() == SNAPSHOT.read_text(encoding="utf-8")


if __name__ == "__main__":
    SNAPSHOT.write_text(rendered(), encoding="utf-8")
