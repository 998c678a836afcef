"""Other people's drivers and libraries through the proxy, with no change but the URL.

    python -m tests.proxy.adoption [drivers] [libraries] [corpus]

It needs npm, a JDK and Maven, and installs the clients into `~/.cache/cypherguard-clients`. The server is the one at
NEO4J_TEST_URI, which is wiped, or else a throw-away one. LlamaIndex is left out unless the server has APOC.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import neo4j

from cypherguard import QueryRejected, guard
from cypherguard.cli.main import main as cypherguard
from cypherguard.database import ResultTooLarge
from cypherguard.database.log.reader import LogReader
from tests.cases import MOVIES, rows
from tests.database.conftest import load_people
from tests.outside import ROOT
from tests.proxy.running import ProxyProcess
from tests.servers.neo4j import LATEST, LTS, Connection, Server, fetch_jars, find_java

CLIENTS = Path(__file__).parent / "clients"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cypherguard-clients")
REFUSED = "Neo.ClientError.CypherGuard.QueryRejected"

# For each library: what to install, and the value that a reviewer writes in place of each parameter that is no data.
LIBRARIES = {
    "vector_store": ("langchain-neo4j", {"vector_index_name": "vector"}),
    "hybrid_retriever": ("neo4j-graphrag", {"vector_index_name": "meanings", "fulltext_index_name": "words"}),
    "property_graph": ("llama-index-graph-stores-neo4j", {}),
}


def check_driver(command, proxy, server):
    """In each of four kinds of transaction, the program's write is refused and its next read is answered."""
    for scheme in ("bolt", "neo4j"):
        printed = _output(*command, f"{scheme}://127.0.0.1:{proxy.port}")
        assert printed.split() == [REFUSED, "person7"] * 4, printed
    assert not server.run("MATCH (n:Note) RETURN n")


def roll_out(call, pinned, server, folder):
    """Observe, learn, review and enforce. `call(function, *arguments)` calls the application. Returns the script."""
    server.reset()
    log, known = folder / "observed.jsonl", folder / "known.cypher"
    with ProxyProcess(server.uri, folder, "--mode", "observe", "--log", log) as proxy:
        for word in ("ada", "grace"):  # a library does other things when it finds its indexes
            call("work", proxy.uri, word)
    assert cypherguard(["learn", str(log), "--output", str(known)]) == 0
    learned = known.read_text(encoding="utf-8")
    known.write_text(reviewed(learned, pinned), encoding="utf-8")
    with ProxyProcess(server.uri, folder, "--known-queries", known, "--log", log) as proxy:
        call("work", proxy.uri, "barbara")
        with contextlib.suppress(neo4j.exceptions.ClientError, subprocess.CalledProcessError):
            call("inject", proxy.uri)
    refused = [each for each in LogReader([str(log)]) if each.mode == "enforce" and each.verdict == "refused"]
    assert [("CREATE (:Note)" in each.query, "write" in each.codes) for each in refused] == [(True, True)], refused
    assert not server.run("MATCH (n:Note) RETURN n")
    server.reset()
    return learned


def reviewed(script, pinned):
    """The script with every shape admitted, and the names of the application's indexes in place of parameters."""
    statements = []
    for statement in script.split("\n\n"):
        if found := re.search(r"// Not admitted .*\n", statement):
            statement = re.sub(r"(?m)^// ", "", statement[found.end() :])
            for name, value in pinned.items():
                statement = re.sub(rf"\${name}\b", repr(value), statement)
        statements.append(statement)
    return "\n\n".join(statements)


def corpus_verdicts(cases, server, folder):
    """For each case, its number of rows or its error, through the proxy and through `guard()`."""

    def verdict(driver, case):
        try:
            with driver.session() as session:
                return len(session.run(case["query"], case.get("parameters")).values())
        except (QueryRejected, ResultTooLarge) as error:
            return str(error)
        except neo4j.exceptions.Neo4jError as error:
            return error.message if ".CypherGuard." in error.code else error.code

    (folder / "schema.json").write_text(MOVIES.to_json())
    with (
        ProxyProcess(server.uri, folder, "--schema", "schema.json") as proxy,
        proxy.driver(notifications_min_severity="OFF") as driver,
    ):
        guarded = guard(server.driver, MOVIES)
        return {case["id"]: (verdict(driver, case), verdict(guarded, case)) for case in cases}


def _output(*command):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def _python_with(*requirements):
    home = CACHE / re.sub(r"\W+", "-", " ".join(requirements))
    if not (home / "complete").exists():
        _output(sys.executable, "-m", "venv", home)
        _output(home / "bin/pip", "install", "--quiet", "--no-compile", *requirements)
        (home / "complete").touch()
    return home / "bin/python"


def _drivers():
    for major in (5, 6):
        yield f"Python {major}", (_python_with(f"neo4j=={major}.*"), CLIENTS / "driver.py")
        if not (modules := CACHE / f"javascript-{major}/node_modules").exists():
            _output("npm", "install", "--silent", "--prefix", modules.parent, f"neo4j-driver@{major}")
        yield f"JavaScript {major}", ("env", f"NODE_PATH={modules}", "node", CLIENTS / "driver.js")
        jars = fetch_jars(LTS if major == 5 else LATEST) / "lib"  # each server comes with the driver of its time
        yield f"Java {major}", (find_java(17 if major == 5 else 21), "-cp", jars / "*", CLIENTS / "Service.java")


def _check_drivers(server, folder):
    with ProxyProcess(load_people(server).uri, folder) as proxy:
        for name, command in _drivers():
            check_driver(command, proxy, server)
            print(f"{name}: reads over bolt:// and neo4j://, and cannot write")


def _check_libraries(server, folder):
    has_apoc = server.run("SHOW PROCEDURES YIELD name WHERE name = 'apoc.meta.data'")
    python = _python_with(*(package for package, _ in LIBRARIES.values()))
    for module, (package, pinned) in LIBRARIES.items():
        if module == "property_graph" and not has_apoc:
            print(f"{package}: LEFT OUT, since the server has no APOC")
            continue
        (folder / module).mkdir()
        script = roll_out(
            partial(_output, python, "-m", "tests.proxy.clients", module), pinned, server, folder / module
        )
        shapes = f"{script.count('// Seen')} shapes, {script.count('// Not admitted')} of them commented out"
        print(f"{package}: works with {shapes}; the injected write is refused")


def _check_corpus(server, folder):
    verdicts = corpus_verdicts(rows("gate"), load_people(server), folder)
    assert not (different := {name: pair for name, pair in verdicts.items() if pair[0] != pair[1]}), different
    print(f"The gate corpus: {len(verdicts)} verdicts, all as through guard()")


def main():
    checks = {"drivers": _check_drivers, "libraries": _check_libraries, "corpus": _check_corpus}
    parser = argparse.ArgumentParser(description="Run other drivers and libraries through the proxy.")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(checks)}; default: all")
    chosen = [checks[name] for name in parser.parse_args().checks or checks]
    uri = os.environ.get("NEO4J_TEST_URI")
    with contextlib.closing(Connection(uri) if uri else Server(LTS).start()) as server:
        for check in chosen:
            with tempfile.TemporaryDirectory() as folder:
                check(server, Path(folder))


if __name__ == "__main__":
    main()
