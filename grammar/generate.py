"""Generate the Python lexer and parser, and compare them with the committed ones. `--write` replaces those.

Needs Java, and Maven to fetch the ANTLR tool.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ANTLR = "4.13.2"
GRAMMAR = Path(__file__).resolve().parent
TARGET = GRAMMAR.parent / "cypherguard" / "syntax" / "generated"


def antlr_jar() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "antlr"
    jar = cache / f"antlr4-{ANTLR}-complete.jar"
    if not jar.exists():
        artifact = f"-Dartifact=org.antlr:antlr4:{ANTLR}:jar:complete"
        subprocess.run(["mvn", "-B", "-q", "dependency:copy", artifact, f"-DoutputDirectory={cache}"], check=True)
    return jar


def generate() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        tool = ["java", "-jar", str(antlr_jar()), "-Dlanguage=Python3", "-no-listener", "-Werror", "-o", folder]
        subprocess.run([*tool, "CypherLexer.g4", "CypherParser.g4"], cwd=GRAMMAR, check=True)
        return {path.name: path.read_bytes() for path in Path(folder).glob("*.py")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    write = parser.parse_args().write
    if not (shutil.which("java") and shutil.which("mvn")):
        print("Skipped: generating the parser needs Java and Maven.")
        return int(write or "CI" in os.environ)
    stale = False
    for name, code in generate().items():
        if write:
            (TARGET / name).write_bytes(code)
        elif (TARGET / name).read_bytes() != code:
            print(f"{name} differs from what the grammar generates: run `tox -e grammar -- --write`")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
