"""A throw-away PgBouncer on loopback, in transaction mode."""

import contextlib
import shutil
import signal

from tests.outside import unavailable
from tests.servers.neo4j import free_port
from tests.servers.unprivileged import hand_over, home, serving

# With one server connection, every client meets whatever the one before it left in the session.
_CONFIG = """
[databases]
pooled = {server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
"""


@contextlib.contextmanager
def pgbouncer(postgres_dsn):
    """Yields a connection string that leads to that PostgreSQL server through the pooler."""
    import psycopg

    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        unavailable("PgBouncer is not installed")
    given, port = psycopg.conninfo.conninfo_to_dict(postgres_dsn), free_port()
    server = " ".join(f"{key}={given[key]}" for key in ("host", "port", "dbname", "user", "password") if key in given)
    dsn = f"postgresql://anyone@127.0.0.1:{port}/pooled"

    def is_ready():
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(dsn, connect_timeout=5):
            return True

    with home("pgbouncer-") as folder:
        (folder / "pgbouncer.ini").write_text(_CONFIG.format(server=server, port=port))
        hand_over(folder)
        with serving([program, "pgbouncer.ini"], folder, is_ready, signal.SIGTERM):
            yield dsn
