"""A throw-away Neo4j Community server on loopback, started from Neo4j's own Maven artifacts.

    python -m tests.servers.neo4j 2026.08.1 7687

runs one in the foreground. The jars are fetched once, into `~/.cache/neo4j-jars`.
"""

import argparse
import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import neo4j
from filelock import FileLock

from cypherguard.syntax import quote_name

LATEST = "2026.08.1"
LTS = "5.26.30"
APOC = "org.neo4j.procedure:apoc-core:5.26.0:jar:core"
START_TIMEOUT = 300

POM = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version></dependency>
  </dependencies>
</project>
"""


class MissingProgram(Exception):
    """Java or Maven is not installed, or the jars cannot be fetched."""


class Connection:
    """What a test gets: the address of a server, its credentials and a bare driver."""

    def __init__(self, uri, user="neo4j", password="not-checked"):
        self.uri, self.user, self.password = uri, user, password
        self.driver = neo4j.GraphDatabase.driver(uri, auth=(user, password), notifications_min_severity="OFF")

    @property
    def environment(self):
        """The variables that point a command at this server."""
        return {"NEO4J_URI": self.uri, "NEO4J_USERNAME": self.user, "NEO4J_PASSWORD": self.password}

    def run(self, query, **parameters):
        """Run one unguarded statement in an auto-commit transaction, and return its rows."""
        with self.driver.session() as session:
            return session.run(query, parameters).data()

    def reset(self):
        """Remove all data, constraints and indexes, but for the two token indexes that a new database has."""
        for row in self.run("SHOW CONSTRAINTS YIELD name"):
            self.run(f"DROP CONSTRAINT {quote_name(row['name'])}")
        for row in self.run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            self.run(f"DROP INDEX {quote_name(row['name'])}")
        self.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS")
        self.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 50000 ROWS")
        # Cached plans keep the estimates of the data that they were made for.
        self.run("CALL db.clearQueryCaches()")

    def close(self):
        self.driver.close()


class Server(Connection):
    """A server in a child process. With a `password` it checks credentials; without, it takes any."""

    def __init__(self, version=LATEST, port=None, *, password=None, settings=None):
        self.version, self.port = version, port or free_port()
        self._java, self._jars = find_java(17 if is_lts(version) else 21), fetch_jars(version)
        self._home = Path(tempfile.mkdtemp(prefix="neo4j-"))
        self._process = None
        self._password_is_set = password is None
        self._configure({"dbms.security.auth_enabled": str(password is not None).lower(), **(settings or {})})
        super().__init__(f"bolt://127.0.0.1:{self.port}", password=password or "not-checked")

    def _configure(self, extra):
        address = f"127.0.0.1:{self.port}"
        settings = {
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": address,
            "server.bolt.advertised_address": address,
            "server.http.enabled": "false",
            "server.https.enabled": "false",
            "server.directories.import": "import",
            "server.directories.plugins": (self._jars / "plugins").as_posix(),
            "server.memory.pagecache.size": "256m",
            "db.tx_log.preallocate": "false",
            "db.transaction.monitor.check.interval": "200ms",
            "dbms.security.procedures.unrestricted": "apoc.*",
            "dbms.usage_report.enabled": "false",
        }
        if not is_lts(self.version):  # these releases otherwise announce themselves on the network
            settings |= {"dbms.fleet_manager.enabled": "false", "server.fleet_discovery.enabled": "false"}
        for folder in ("conf", "import"):
            (self._home / folder).mkdir()
        lines = (f"{name}={value}\n" for name, value in (settings | extra).items())
        (self._home / "conf" / "neo4j.conf").write_text("".join(lines), encoding="utf-8")

    def add_setting(self, name, value):
        """It takes effect at the next start."""
        with (self._home / "conf" / "neo4j.conf").open("a", encoding="utf-8") as conf:
            conf.write(f"{name}={value}\n")

    def start(self):
        """Start, or start again on the same data and port, and wait until queries run."""
        with socket.create_server(("127.0.0.1", self.port)):
            pass  # raises if the port is taken: whoever has it is not ours to talk to
        command = [
            self._java,
            "-Xmx2g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",  # a short-lived server gains nothing from the optimising compiler
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")),
            "-cp",
            os.pathsep.join(str(self._jars / folder / "*") for folder in ("lib", "plugins")),
            "org.neo4j.server." + ("CommunityEntryPoint" if is_lts(self.version) else "Neo4jCommunity"),
            f"--home-dir={self._home}",
            f"--config-dir={self._home / 'conf'}",
        ]
        output = self._home / "console.log"
        with output.open("wb") as sink:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        deadline = time.monotonic() + START_TIMEOUT
        while not self._answers():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Neo4j {self.version} did not start:\n{output.read_text(errors='replace')[-3000:]}")
            time.sleep(0.2)
        return self

    def _answers(self):
        try:
            if not self._password_is_set:
                with (
                    neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", "neo4j")) as first_login,
                    first_login.session(database="system") as session,
                ):
                    session.run("ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=self.password).consume()
                self._password_is_set = True
            return bool(self.run("RETURN 1"))
        except (neo4j.exceptions.DriverError, neo4j.exceptions.TransientError):
            return False

    def kill(self):
        """End the process at once, as a crash would."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def wait(self):
        return self._process.wait()

    def close(self):
        super().close()
        self.kill()
        shutil.rmtree(self._home, ignore_errors=True)


def is_lts(version):
    return version.startswith("5.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@cache
def find_java(oldest):
    """The first Java of at least that release in JAVA_HOME, on the PATH or under /usr/lib/jvm."""
    home = os.environ.get("JAVA_HOME")
    candidates = [
        home and shutil.which("java", path=Path(home, "bin")),
        shutil.which("java"),
        *sorted(map(str, Path("/usr/lib/jvm").glob("*/bin/java")), reverse=True),
    ]
    for java in filter(None, candidates):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        if (release := re.search(r'version "(\d+)', banner)) and int(release[1]) >= oldest:
            return java
    raise MissingProgram(f"Java {oldest} or later was not found in JAVA_HOME, PATH or /usr/lib/jvm")


def fetch_jars(version):
    """The folder that holds `lib/` and `plugins/` for a release. The 5.x line gets APOC core."""
    jars = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "neo4j-jars", version)
    jars.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(jars.with_name("lock")):  # test workers start their servers side by side
        return _fetched(version, jars)


def _fetched(version, jars):
    if (jars / "complete").exists():
        return jars
    if not (maven := shutil.which("mvn")):
        raise MissingProgram("Maven (mvn), which fetches the server, is not installed")
    (jars / "plugins").mkdir(parents=True, exist_ok=True)
    (jars / "pom.xml").write_text(POM.format(version=version), encoding="utf-8")
    goals = [["dependency:copy-dependencies", f"-DoutputDirectory={jars / 'lib'}", "-DincludeScope=runtime"]]
    if is_lts(version):
        goals.append(["dependency:copy", f"-Dartifact={APOC}", f"-DoutputDirectory={jars / 'plugins'}"])
    for goal in goals:
        done = subprocess.run([maven, "-B", "-q", *goal], cwd=jars, capture_output=True, text=True)
        if done.returncode:
            raise MissingProgram(f"Maven could not fetch Neo4j {version}: {(done.stdout + done.stderr)[:500]}")
    (jars / "complete").touch()
    return jars


def main():
    parser = argparse.ArgumentParser(description="Run a throw-away Neo4j on loopback, without authentication.")
    parser.add_argument("version", help=f"{LATEST}, or {LTS} with APOC")
    parser.add_argument("port", type=int)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(Server(args.version, args.port)) as server:
            print(f"Neo4j {args.version} is ready at {server.start().uri}", flush=True)
            sys.exit(server.wait())
    except (MissingProgram, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
