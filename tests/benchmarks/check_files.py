"""How `cypherguard check` starts and scales, as ratios within one run: python tests/benchmarks/check_files.py

Times are the processor time of the command and its workers, the least of several interleaved runs.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[2] / "corpus/example/schema.json"
CHECK = [Path(sys.executable).with_name("cypherguard"), "check"]
BASELINE = [sys.executable, "-c", "import antlr4, pydantic\nclass Model(pydantic.BaseModel):\n  name: str"]
# Every query differs, so that no cache helps, and one in ten has a finding to print.
QUERY = "MATCH (p:Person)-[:ACTED_IN]->(m:{label}) WHERE p.born > {n} RETURN m.title ORDER BY m.title LIMIT 10"
HOSTS = {".cypher": "{};\n", ".py": 'session.run("{}")\n', ".md": "```cypher\n{}\n```\n\n"}


def queries(first, count, suffix=".cypher"):
    numbers = range(first, first + count)
    return "".join(HOSTS[suffix].format(QUERY.format(n=n, label="Movie" if n % 10 else "Film")) for n in numbers)


def seconds(commands, folder, rounds):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for index, command in enumerate(commands):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert done.returncode in (0, 1) and not done.stderr, done.stderr
            best[index] = min(best[index], sum(after[:2]) - sum(before[:2]))
    return best


def main(folder):
    shutil.copy(SCHEMA, folder)
    check = [*CHECK, "--schema", "schema.json"]
    (folder / "small.cypher").write_text(queries(1, 3))
    (folder / "config.toml").write_text(
        'schema = "schema.json"\n[[overrides]]\npaths = ["db/"]\npreset = "application"'
    )
    configured = [*CHECK, "--config", "config.toml", "small.cypher"]
    cases = [
        ("one small file / bare imports", 2, 15, BASELINE, [*check, "small.cypher"]),
        ("the same with a config / bare imports", 2, 15, BASELINE, configured),
    ]
    for count in (200, 2000):
        (folder / str(count)).mkdir()
        for index in range(count):
            (folder / str(count) / f"{index}.cypher").write_text(queries(5 * index, 5))
    cases.append(("2,000 files / 200 files", 12, 3, [*check, "200"], [*check, "2000"]))
    for suffix in HOSTS:
        for count in (1000, 10000):
            (folder / f"{count}{suffix}").write_text(queries(0, count, suffix))
        commands = [*check, f"1000{suffix}"], [*check, f"10000{suffix}"]
        cases.append((f"10,000 queries / 1,000 in one {suffix} file", 12, 3, *commands))
    missed = False
    for title, limit, rounds, *commands in cases:
        base, ours = seconds(commands, folder, rounds)
        missed |= ours / base > limit
        print(f"{title:45} {ours / base:5.2f}  (at most {limit}; {ours:.2f} s / {base:.2f} s)", flush=True)
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(Path(name)))
