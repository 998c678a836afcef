"""Starting, limits, TLS, clusters, and stopping."""

import contextlib
import http.client
import signal
import socket
import socketserver
import threading

import neo4j
import pytest

from cypherguard.cli.main import main
from cypherguard.database.bolt import versions
from cypherguard.database.bolt.framing import MessageSplitter, framed
from cypherguard.database.bolt.messages import Tag, message
from cypherguard.database.bolt.packstream import unpack
from tests.docs import fences
from tests.proxy.running import Client, ProxyProcess, connections, eventually, names, pull, run, transactions
from tests.servers.neo4j import free_port
from tests.weights import needs

ONE, NOTE, BEGIN, COMMIT = run("RETURN 1 LIMIT 1"), run("CREATE (:Note)"), (Tag.BEGIN, {}), (Tag.COMMIT,)
WRITING = "--preset", "application"


def health(port, path="/health"):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status


def take_notes(server):
    return server.run("MATCH (n:Note) DELETE n RETURN count(n) AS n")[0]["n"]


def test_the_health_check_tells_whether_the_server_answers(proxy, tmp_path):
    assert (health(proxy.port), health(proxy.port, "/")) == (200, 404)
    with ProxyProcess(f"bolt://127.0.0.1:{free_port()}", tmp_path) as lonely, lonely.driver() as driver:
        assert health(lonely.port) == 503
        with pytest.raises((neo4j.exceptions.ServiceUnavailable, neo4j.exceptions.DriverError)):
            driver.verify_connectivity()
        assert "Neo4j is unavailable" in lonely.output


def test_the_limits(people, tmp_path):
    flags = "--max-connections", 2, "--max-message-bytes", 200_000, "--login-timeout", 1
    with ProxyProcess(people.uri, tmp_path, *flags) as proxy, Client(proxy.port) as client:
        with Client(proxy.port, user=None) as silent, socket.create_connection(("127.0.0.1", proxy.port)) as third:
            with contextlib.suppress(ConnectionResetError):
                assert third.recv(1) == b""
            assert "Turning clients away" in proxy.output
            assert silent.receive()[0] == "CLOSED"
        with Client(proxy.port, user=None) as stranger:
            stranger.socket.sendall(b"\xff\xff" + bytes(0xFFFF) + b"\xff\xff" + bytes(100))  # and it never ends
            assert "larger than 65,536 bytes" in stranger.receive()[1]["message"]
        assert names(client.exchange(run("RETURN $x LIMIT 1", {"x": "x" * 199_000}), pull())).endswith("RECORD SUCCESS")
        assert "larger than 200,000" in client.exchange(run("RETURN 1", {"x": "x" * 200_000}))[0][1]["message"]
    eventually(lambda: connections(people) == 0)


def test_sigterm_lets_transactions_finish_within_its_timeout(people, tmp_path):
    with (
        ProxyProcess(people.uri, tmp_path, *WRITING, "--shutdown-timeout", 2) as proxy,
        Client(proxy.port) as idle,
        Client(proxy.port) as prompt,
        Client(proxy.port) as tardy,
    ):
        prompt.exchange(BEGIN, NOTE, pull())
        tardy.exchange(BEGIN, NOTE, pull())
        proxy.process.send_signal(signal.SIGTERM)
        assert idle.receive()[0] == "CLOSED"
        with pytest.raises(ConnectionRefusedError):
            health(proxy.port)
        assert names(prompt.exchange(NOTE, pull(), COMMIT, ONE)) == "SUCCESS SUCCESS SUCCESS CLOSED"
        assert proxy.process.wait(20) == 0
    eventually(lambda: connections(people) == transactions(people) == 0)
    assert take_notes(people) == 2


def test_a_proxy_that_is_killed_commits_nothing_and_leaves_no_connection(people, tmp_path):
    with ProxyProcess(people.uri, tmp_path, *WRITING) as proxy, Client(proxy.port) as one, Client(proxy.port) as other:
        one.exchange(BEGIN, NOTE, pull())
        other.exchange(run("UNWIND [1, 2] AS i CREATE (:Note) RETURN i"), pull(1))
        assert transactions(people) == 2
        proxy.process.kill()
        eventually(lambda: connections(people) == transactions(people) == 0)
    assert take_notes(people) == 0


def test_the_manual_s_config(people, tmp_path):
    (tmp_path / "known.cypher").write_text("MATCH (p:Person) RETURN p.id")
    queries = run("MATCH (p:Person) RETURN p.id"), run("MATCH (p:Person) RETURN p.id LIMIT 11")
    with ProxyProcess(people.uri, tmp_path, config=fences("docs/proxy.md", "toml")[0][1]) as proxy:
        for user, expected in {"acme": [True, True], "importer": [True, True], "other": [False, False]}.items():
            with Client(proxy.port, user=user) as client:
                answers = [client.exchange((Tag.RESET,), query, pull())[-1][0] for query in queries]
            assert [answer == "SUCCESS" for answer in answers] == expected, user


def test_a_live_schema_is_read_with_the_client_s_login(people, tmp_path):
    with ProxyProcess(people.uri, tmp_path, "--live-schema") as proxy, proxy.driver() as driver:
        assert driver.execute_query("MATCH (p:Person {id: 7}) RETURN p.name LIMIT 1").records[0][0] == "person7"
        with pytest.raises(neo4j.exceptions.ClientError, match="Did you mean `Person`"):
            driver.execute_query("MATCH (p:Persn) RETURN p LIMIT 1")


def test_tls_on_both_sides(people, tmp_path):
    """The inner proxy stands for a server with TLS."""
    needs("trustme")
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
    trust, tls = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}, ("--tls-cert", "cert.pem")
    options = {"encrypted": True, "trusted_certificates": neo4j.TrustCustomCAs(str(tmp_path / "ca.pem"))}
    with ProxyProcess(people.uri, tmp_path, *tls) as inner:
        uri = f"neo4j+s://127.0.0.1:{inner.port}"
        with ProxyProcess(uri, tmp_path, *tls, environment=trust) as outer, outer.driver("neo4j", **options) as driver:
            assert driver.execute_query("RETURN 1 LIMIT 1").records[0][0] == 1
        with ProxyProcess(uri, tmp_path) as distrustful:
            assert health(distrustful.port) == 503 and "CERTIFICATE_VERIFY_FAILED" in distrustful.output


class Member(socketserver.ThreadingTCPServer):
    """A scripted member of a cluster, which Community Edition cannot form. A query gives the member's name."""

    daemon_threads = True

    def __init__(self, name, cluster):
        super().__init__(("127.0.0.1", 0), _Conversation)
        self.name, self.cluster, self.address = name, cluster, f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        super().__exit__(*exception)


class _Conversation(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(20)
        self.request.sendall(versions.encoded((5, 4)))
        splitter, self.failed, self.explains = MessageSplitter(), False, False
        with contextlib.suppress(OSError):
            while data := self.request.recv(1 << 16):
                for request in map(unpack, splitter.feed(data)):
                    self.request.sendall(b"".join(framed(message(*each)) for each in self.answer(request)))

    def answer(self, request):
        member, roles = self.server, self.server.cluster
        self.failed &= request.tag != Tag.RESET
        if self.failed:
            return [(Tag.IGNORED,)]
        if request.tag == Tag.ROUTE:
            servers = [{"role": role, "addresses": addresses} for role, addresses in roles.items()]
            return [(Tag.SUCCESS, {"rt": {"ttl": 300, "db": "neo4j", "servers": servers}})]
        if request.tag == Tag.BEGIN and request.fields[0].get("mode") != "r" and member.address not in roles["WRITE"]:
            self.failed = True
            return [(Tag.FAILURE, {"code": "Neo.ClientError.Cluster.NotALeader", "message": "Not the leader."})]
        if request.tag == Tag.PULL:
            return [(Tag.RECORD, [member.name]), (Tag.SUCCESS, {"type": "r"})]
        return [(Tag.SUCCESS, {"server": "Neo4j/5.26.0"} if request.tag == Tag.HELLO else {"fields": ["member"]})]


@pytest.mark.slow
def test_the_proxy_follows_a_cluster_and_a_change_of_its_leader(tmp_path):
    def served_by(routing):
        return driver.execute_query("RETURN 1", routing_=routing).records[0][0]

    roles = {}
    with Member("a", roles) as a, Member("b", roles) as b, Member("c", roles) as c:
        roles |= {"ROUTE": [a.address], "WRITE": [b.address], "READ": [f"127.0.0.1:{free_port()}", c.address]}
        with (
            ProxyProcess(f"neo4j://{a.address}", tmp_path, "--mode", "observe") as proxy,
            proxy.driver("neo4j", initial_retry_delay=0.01) as driver,
        ):
            assert (served_by("w"), served_by("r")) == ("b", "c")
            roles["WRITE"] = [a.address]
            assert (served_by("w"), served_by("r")) == ("a", "c")


@pytest.mark.slow
def test_an_impersonated_user_gets_the_policy_of_their_own_login(tmp_path):
    """Community Edition has no impersonation, so the server is scripted, and allows every one."""
    config = "[proxy.users.neo4j]\nmode = 'observe'\n[proxy.users.ann]"
    with (
        Member("a", {}) as server,
        ProxyProcess(f"bolt://{server.address}", tmp_path, config=config) as proxy,
        proxy.driver() as driver,
        driver.session() as session,
    ):
        assert session.run("CREATE (:Note)").value() == ["a"]
        for user, cause in [("ann", "The query was refused"), ("bob", "no policy for the user 'bob'")]:
            with pytest.raises(neo4j.exceptions.ClientError, match=cause):
                driver.execute_query("CREATE (:Note)", impersonated_user_=user, routing_="r")


@pytest.mark.parametrize(
    ("flags", "config", "cause"),
    [
        (["--listen", "a:b"], "", "not an address"),
        (["--tls-cert", "cypherguard.toml"], "", "cannot read a certificate"),
        (["--known-queries", "absent.cypher"], "", "absent.cypher: No such file"),
        (["--mode", "observe"], "policy.hidden_labels = ['A']", "cannot be combined with access rules"),
        ([], "policy.scope.property = 'org'\n[proxy.users.ann]", "user ann: the policy is scoped by org"),
        ([], "[proxy.users.ann]\ntenant = 'a'", "user ann: A tenant was given, but the policy has no scope"),
        ([], "[proxy.users.ann]\ntenent = 'a'", "proxy.users.ann.tenent: unknown key. Did you mean tenant?"),
        ([], "[proxy.users.ann.policy]\nmax_rows = 0", "proxy.users.ann.policy: max_rows must be"),
        ([], "[proxy]\nknown_queries = 3", "proxy.known_queries: expected the path of a script"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_setting_stops_it_with_one_line(flags, config, cause, tmp_path, monkeypatch, capsys):
    (tmp_path / "cypherguard.toml").write_text(config)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{free_port()}")
    assert main(["proxy", "--listen", "127.0.0.1:0", *flags]) == 2
    assert cause in capsys.readouterr().err
