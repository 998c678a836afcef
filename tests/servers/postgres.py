"""A throw-away PostgreSQL server on loopback, or the one that POSTGRES_TEST_DSN names."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

from tests.outside import unavailable
from tests.servers.neo4j import free_port
from tests.servers.unprivileged import AS_USER, home, serving


@contextlib.contextmanager
def postgres_server():
    """Yields a connection string."""
    try:
        import psycopg
    except ImportError:
        unavailable("psycopg is not installed")
    if dsn := os.environ.get("POSTGRES_TEST_DSN"):
        yield dsn
        return
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        unavailable("PostgreSQL's initdb is not installed, and POSTGRES_TEST_DSN is not set")
    programs, port = Path(initdb).resolve().parent, free_port()
    dsn = f"postgresql://tester@127.0.0.1:{port}/postgres"

    def is_ready():
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(dsn, connect_timeout=5):
            return True

    with home("postgres-") as folder:
        create = [programs / "initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **AS_USER)
        start = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with serving(start, folder, is_ready, signal.SIGINT):
            yield dsn
