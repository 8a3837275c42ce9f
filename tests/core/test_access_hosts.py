"""The bounds on URLs. Names go to a fake resolver, and no socket is opened."""

import socket
import threading
from dataclasses import replace
from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbagent import Access, Agent
from nbagent.core.params import Url

PUBLIC = "93.184.216.34"
NAMES = {
    "localhost": ["127.0.0.1", "::1"],
    "wiki.corp.test": ["10.1.2.3"],
    "*.corp.test": ["10.1.2.3"],
    "mixed.test": [PUBLIC, "192.168.0.1"],
    "linked.test": ["169.254.1.1"],
    "six.test": ["::ffff:10.0.0.1"],
}
looked_up = []


@pytest.fixture(autouse=True, scope="module")
def fake_resolver():
    def resolve(host, port, **options):
        looked_up.append(host)
        if host == "nowhere.test":
            raise socket.gaierror("unknown")
        return [(0, 0, 0, "", (address, port)) for address in NAMES.get(host, [PUBLIC])]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", resolve)
        patch.setattr(socket.socket, "connect", lambda *args: pytest.fail("it connected"))
        yield


def echo(to: Url):
    return to


def send(url, **access):
    return Agent(tools=[echo], access=Access(**access)).call("echo", {"to": url})


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "LOCALHOST.", "127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1"),
        *("0", "0.0.0.0", "①②⑦。0。0。1", "%31%32%37.0.0.1", "a.test@127.0.0.1", "127.0.0.1."),
        *("10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("[::1]", "[::]", "[::ffff:127.0.0.1]", "[::127.0.0.1]", "[64:ff9b::a00:1]", "[fd00::1]"),
        *("[2002:7f00:1::]", "[fe80::1]", "[fec0::1]", "[ff0e::1]", "192.0.0.192"),
        *("wiki.corp.test", "mixed.test", "linked.test", "six.test"),
    ],
)
@pytest.mark.parametrize("scheme", ["http", "ftps"])
def test_any_host_means_any_public_one(scheme, host):
    result = send(f"{scheme}://{host}/")
    assert (result.status, "private or loopback" in result.error) == ("denied", True)


@pytest.mark.parametrize(
    ("hosts", "allowed", "denied"),
    [
        (["a.test"], "A.test.", ["b.a.test", "aa.test", "a.test.b.test", "a.test@b.test", PUBLIC]),
        (["*.a.test"], "x.y.a.test", ["a.test", "xa.test", "b.test\\.a.test", "b.test#.a.test"]),
        (["bücher.test"], "xn--bcher-kva.test", ["bucher.test"]),
        (["localhost"], "localhost:8080", ["127.0.0.1"]),
        (["127.0.0.1"], "0x7f.1", ["localhost", "127.0.0.2"]),
        (["localhost:80"], "localhost", ["localhost:8888"]),
        (["[::1]:8080"], "[0::1]:8080", ["[::1]"]),
        (["wiki.corp.test"], "wiki.corp.test", ["10.1.2.3"]),
        (["*.corp.test"], "www.corp.test", ["wiki.corp.test", "*.corp.test"]),
        (["*", "10.0.0.0/8"], "wiki.corp.test", ["mixed.test"]),
        (["linked.test", "a.test"], "a.test", ["linked.test"]),
        (["*"], "[2606:2800::1]", ["localhost"]),
    ],
)
def test_hosts_allow_what_they_name(hosts, allowed, denied):
    assert send(f"http://{allowed}/", hosts=hosts).status == "ok"
    assert {send(f"http://{host}/", hosts=hosts).status for host in denied} == {"denied"}


def test_blocked_hosts_win():
    for host in ("a.test", "A.TEST.", "www.a.test"):
        assert (
            "blocked"
            in send(f"https://{host}", hosts=["*", "a.test"], blocked_hosts="a.test").error
        )
    assert send("https://aa.test", blocked_hosts=["a.test"]).status == "ok"
    for host in ("b.test", f"[::ffff:{PUBLIC}]"):
        assert "blocked" in send(f"https://{host}", blocked_hosts=["93.184.0.0/16"]).error


def test_a_host_that_is_not_allowed_is_not_looked_up():
    looked_up.clear()
    assert send("http://a.test", hosts=[]).status == "denied"
    assert send("http://a.test", blocked_hosts=["a.test"]).status == "denied"
    assert not looked_up


def test_schemes():
    for url in ("file:///a.txt", "gopher://a.test", "data:text/plain,a", "http://a.test"):
        assert "schemes allowed" in send(url, schemes=["https"]).error
    assert send("file:///a.txt", schemes=["file"]).status == "denied"


@pytest.mark.parametrize("url", ["", "a.test/x", "http://", "http://a.test:x", "x:" + "a" * 16_000])
def test_what_is_no_url_is_invalid(url):
    assert send(url).status == "invalid"


def test_the_tool_gets_the_spelling_that_was_checked():
    assert send("https://a.test").value == "https://a.test"
    assert send("http://a.test\\@localhost/").value == "http://a.test/@localhost/"
    assert send("http://a.test/a\r\nX: y").value == "http://a.test/aX:%20y"


def test_every_access_holds_for_a_url():
    agent = Agent(tools=[echo])
    agent._rules = replace(agent._rules, accesses=(Access(hosts=["localhost"]), Access()))
    for host in ("localhost", "a.test"):
        assert agent.call("echo", {"to": f"http://{host}"}).status == "denied"


def test_a_resolver_that_fails_or_hangs_does_not_hold_up_the_call(monkeypatch):
    assert send("http://nowhere.test").status == "ok"
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: release.wait() and [])
    assert send("http://a.test", timeout=0.05).status == "ok"
    release.set()


PRIVATE = ["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"]
PRIVATE += ["172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/3"]


@st.composite
def spellings(draw, networks):
    network = ip_network(draw(st.sampled_from(networks)))
    address = IPv4Address(int(network[0]) + draw(st.integers(0, network.num_addresses - 1)))
    if prefix := draw(st.sampled_from(["", "", "", "::ffff:", "64:ff9b::"])):
        return f"[{prefix}{address}]"
    dots = draw(st.integers(0, 3))
    numbers = [*address.packed[:dots], int.from_bytes(address.packed[dots:])]
    forms = st.sampled_from(["{}", "0{:o}", "0x{:x}", "0X{:X}"])
    return ".".join(draw(forms).format(number) for number in numbers)


@settings(max_examples=200)
@given(spellings(PRIVATE), spellings(["8.0.0.0/7", "93.0.0.0/8"]))
def test_an_address_is_judged_the_same_in_every_spelling(private, public):
    assert send(f"http://{private}/").status == "denied"
    assert send(f"http://{public}/").status == "ok"
    assert send(f"http://{public}/", blocked_hosts=["8.0.0.0/7", "93.0.0.0/8"]).status == "denied"
