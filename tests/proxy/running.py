"""A proxy to test, and a Bolt client that sends exactly what it is told to."""

import contextlib
import os
import socket
import subprocess
import sys
import time

import neo4j

from cypherguard.database.bolt import versions
from cypherguard.database.bolt.framing import MessageSplitter, framed
from cypherguard.database.bolt.messages import Tag, message
from cypherguard.database.bolt.packstream import unpack


class ProxyProcess(contextlib.AbstractContextManager):
    """`cypherguard proxy` on a free port of loopback. `config` is the text of its config file."""

    def __init__(self, uri, folder, *flags, config="", environment=None):
        (folder / "cypherguard.toml").write_text(config, encoding="utf-8")
        self._output = folder / f"proxy-{time.monotonic_ns()}.txt"
        command = [sys.executable, "-m", "cypherguard", "proxy", "--listen", "127.0.0.1:0", *map(str, flags)]
        variables = os.environ | {"NEO4J_URI": uri} | (environment or {})
        with self._output.open("w") as sink:
            self.process = subprocess.Popen(command, cwd=folder, env=variables, stderr=sink)
        eventually(lambda: "Listening on" in self.output or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.output
        self.port = int(self.output.partition("Listening on 127.0.0.1:")[2].split()[0])
        self.uri = f"bolt://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self._output.read_text()

    def driver(self, scheme="bolt", auth=("neo4j", "not-checked"), **options):
        return neo4j.GraphDatabase.driver(f"{scheme}://127.0.0.1:{self.port}", auth=auth, **options)

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.output, self.output


class Client(contextlib.AbstractContextManager):
    """Unless `user` is None, it has logged in."""

    def __init__(self, port, version=(5, 8), user="neo4j", password="not-checked"):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.sendall(versions.proposal({version}, manifest=False))
        assert self.socket.recv(4) == versions.encoded(version)
        self._splitter, self._arrived = MessageSplitter(), []
        hello = {"user_agent": "test/1", "bolt_agent": {"product": "test/1"}}
        login = {"scheme": "basic", "principal": user, "credentials": password}
        if user is not None:
            greeting = [(Tag.HELLO, hello), (Tag.LOGON, login)] if version >= (5, 1) else [(Tag.HELLO, hello | login)]
            self.greeting = self.exchange(*greeting)

    def send(self, *requests):
        """Each request is bytes, or a tag and its fields. They leave in one packet."""
        self.socket.sendall(b"".join(framed(each if isinstance(each, bytes) else message(*each)) for each in requests))

    def receive_bytes(self):
        """None if the peer has closed the connection."""
        while not self._arrived:
            try:
                data = self.socket.recv(1 << 16)
            except ConnectionResetError:
                return None
            if not data:
                return None
            self._arrived += filter(None, self._splitter.feed(data))
        return self._arrived.pop(0)

    def receive(self):
        if (data := self.receive_bytes()) is None:
            return "CLOSED", None
        answer = unpack(data)
        return Tag(answer.tag).name, *(answer.fields or [None])

    def answers(self, count):
        found = []
        while sum(name != "RECORD" for name, _ in found) < count:
            found.append(self.receive())
        return found

    def exchange(self, *requests):
        self.send(*requests)
        return self.answers(len(requests))

    def __exit__(self, *exception):
        self.socket.close()


def run(text, parameters=None, **extra):
    return Tag.RUN, text, parameters or {}, extra


def pull(n=-1, **extra):
    return Tag.PULL, {"n": n, **extra}


def names(answers):
    return " ".join(name for name, _ in answers)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def connections(server, agent="test/1"):
    """How many connections the server has of this user agent."""
    query = "CALL dbms.listConnections() YIELD userAgent WHERE userAgent = $agent RETURN count(*) AS n"
    return server.run(query, agent=agent)[0]["n"]


def transactions(server):
    return len(server.run("SHOW TRANSACTIONS YIELD transactionId")) - 1
