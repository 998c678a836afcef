"""A throw-away Elasticsearch on loopback, or the one that ELASTICSEARCH_TEST_URL names.

Maven fetches Elastic's own small distribution once, into `~/.cache/elasticsearch-zip`.
"""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import urllib.request
import zipfile
from pathlib import Path

from tests.outside import unavailable
from tests.servers.neo4j import MissingProgram, find_java, free_port
from tests.servers.unprivileged import hand_over, home, serving

VERSION = "8.19.21"
ARTIFACT = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{VERSION}:zip"
SETTINGS = """\
network.host: 127.0.0.1
http.port: {port}
transport.port: {transport_port}
discovery.type: single-node
xpack.security.enabled: false
telemetry.metrics.enabled: false
telemetry.tracing.enabled: false
cluster.routing.allocation.disk.threshold_enabled: false
"""


def fetch_zip():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "elasticsearch-zip")
    archive = cache / f"elasticsearch-{VERSION}.zip"
    if not zipfile.is_zipfile(archive):
        if not (maven := shutil.which("mvn")):
            raise MissingProgram("Maven (mvn), which fetches the server, is not installed")
        cache.mkdir(parents=True, exist_ok=True)
        goal = ["dependency:copy", f"-Dartifact={ARTIFACT}", f"-DoutputDirectory={cache}"]
        done = subprocess.run([maven, "-B", "-q", *goal], cwd=cache, capture_output=True, text=True)
        if done.returncode:
            raise MissingProgram(f"Maven could not fetch it: {(done.stdout + done.stderr)[:500]}")
    return archive


@contextlib.contextmanager
def elasticsearch_server():
    """Yields a URL."""
    if not importlib.util.find_spec("elasticsearch"):
        unavailable("the elasticsearch client is not installed")
    if url := os.environ.get("ELASTICSEARCH_TEST_URL"):
        yield url
        return
    try:
        java, archive = find_java(17), fetch_zip()
    except MissingProgram as error:
        unavailable(f"no Elasticsearch: {error}, and ELASTICSEARCH_TEST_URL is not set")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def is_ready():
        with contextlib.suppress(OSError), direct.open(f"{url}/_cluster/health?wait_for_status=yellow", timeout=60):
            return True

    with home("elasticsearch-") as folder:
        shutil.unpack_archive(archive, folder)
        root = folder / f"elasticsearch-{VERSION}"
        for script in (root / "bin").iterdir():
            script.chmod(0o755)
        (root / "config" / "elasticsearch.yml").write_text(SETTINGS.format(port=port, transport_port=free_port()))
        (folder / "tmp").mkdir()
        hand_over(folder)
        env = {
            "PATH": os.environ["PATH"],
            "ES_JAVA_HOME": str(Path(java).resolve().parent.parent),
            "ES_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "ES_TMPDIR": str(folder / "tmp"),
        }
        with serving([root / "bin" / "elasticsearch"], folder, is_ready, signal.SIGTERM, env):
            yield url
