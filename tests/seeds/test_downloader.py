"""The address rule is tested as a function. Every connection here goes to a server that the test has started."""

import gzip
import io
import socket
import ssl
import time
import tracemalloc
from email.utils import formatdate
from ipaddress import IPv6Address

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from neil.seeds.web import downloads
from neil.seeds.web.addresses import is_public
from neil.seeds.web.downloads import Caps, DownloadError, RefusedDownloadError, download, retry_after
from tests.support.web_stand_ins import Answer, Site, redirect

CAPS = Caps(size=1000, seconds=30)


@pytest.fixture
def site():
    with Site().serving() as site:
        site.answers["/file"] = Answer(b"content")
        yield site


@pytest.fixture
def other():
    with Site().serving() as site:
        site.answers["/file"] = Answer(b"secret")
        yield site


@pytest.fixture
def names(monkeypatch):
    """Each lookup of a name takes the next of its lists of addresses."""
    names, lookup = {}, socket.getaddrinfo

    def answer(host, *arguments, **options):
        addresses = names[host].pop(0) if host.endswith(".test") else [host]
        return [found for address in addresses for found in lookup(address, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", answer)
    return names


def fetch(url, caps=CAPS, **options):
    download(url, body := io.BytesIO(), caps, **options)
    return body.getvalue()


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.100 192.0.2.1
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1
    64:ff9b:1::1 2001::1 2001:db8::1 2002:c0a8:101::1 fc00::1 fd12::1 fe80::1 fe80::1%1 fec0::1 ff0e::1""".split(),  # noqa: SIM905
)
def test_an_address_that_is_not_on_the_internet_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "100.128.0.1", "2a00::1", "64:ff9b::11.0.0.1"])
def test_other_addresses_are_public(address):
    assert is_public(address)


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", str(IPv6Address(b"\x20\x02" + address.packed + bytes(10)))]
    assert {is_public(form) for form in wrapped} == {is_public(str(address))}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelt(site, host):
    with pytest.raises(RefusedDownloadError, match="private address"):
        fetch(f"http://{host}:{site.port}/file")
    assert not site.requests


def test_trust_covers_one_origin_and_ends_at_a_redirect_to_another(site, other):
    site.answers |= {"/here": redirect("/file"), "/away": redirect(f"{other.url}/file")}
    assert fetch(f"{site.url}/here", trusted=site.url) == b"content"
    for url in (f"{other.url}/file", f"{site.url}/away"):
        with pytest.raises(RefusedDownloadError, match="private address"):
            fetch(url, trusted=site.url)
    assert not other.requests


def test_a_stranger_cannot_redirect_into_the_trusted_origin(site, monkeypatch):
    monkeypatch.setattr(downloads, "is_public", "127.0.0.2".__eq__)
    with Site().serving("127.0.0.2") as stranger, pytest.raises(RefusedDownloadError, match="private address"):
        stranger.answers["/file"] = redirect(f"{site.url}/file")
        fetch(f"{stranger.url}/file", trusted=site.url)
    assert stranger.requests and not site.requests


def test_the_address_that_was_checked_is_the_one_connected_to(site, names, monkeypatch):
    monkeypatch.setattr(downloads, "is_public", "127.0.0.2".__eq__)
    names["photos.test"] = [["127.0.0.2"], ["127.0.0.1"], ["127.0.0.2", "127.0.0.1"]]
    with Site().serving("127.0.0.2", site.port) as public:
        public.answers["/file"] = Answer(b"photo")
        assert fetch(f"http://photos.test:{site.port}/file") == b"photo"
        for _ in range(2):
            with pytest.raises(RefusedDownloadError, match="private address"):
                fetch(f"http://photos.test:{site.port}/file")
    assert [request.headers["Host"] for request in public.requests] == [f"photos.test:{site.port}"]
    assert not site.requests


def test_a_certificate_is_checked_against_the_name(names, monkeypatch):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("photos.test").configure_cert(server)
    authority.configure_trust(client)
    monkeypatch.setattr(downloads, "_certificates", lambda: client)
    monkeypatch.setattr(downloads, "is_public", "127.0.0.1".__eq__)
    names |= {"photos.test": [["127.0.0.1"]] * 2, "impostor.test": [["127.0.0.1"]]}
    with Site().serving(tls=server) as site:
        site.answers = {"/file": Answer(b"photo"), "/away": redirect(f"https://impostor.test:{site.port}/file")}
        assert fetch(f"https://photos.test:{site.port}/file") == b"photo"
        with pytest.raises(DownloadError, match="certificate"):
            fetch(f"https://photos.test:{site.port}/away")


@pytest.mark.parametrize(
    "url", ["file:///photo.jpg", "photo.jpg", "http://", "http://a\0b/", "http://127.0.0.1:99999/"]
)
def test_only_web_urls_are_downloaded(url):
    with pytest.raises(RefusedDownloadError):
        fetch(url)


@pytest.mark.parametrize(("place", "cause"), [("/away", "redirects more than 5"), ("file:///photo.jpg", "Only http")])
def test_redirects_are_capped_and_stay_on_the_web(site, place, cause):
    site.answers["/away"] = redirect(place)
    with pytest.raises(RefusedDownloadError, match=cause):
        fetch(f"{site.url}/away", trusted=site.url)
    assert len(site.requests) <= 6


def endless(head, part, pause=0):
    def write(stream):
        stream.write(head)
        while True:
            stream.write(part)
            time.sleep(pause)

    return Answer(write)


def test_size_is_capped_whether_it_is_declared_streamed_or_compressed(site):
    bomb = gzip.compress(gzip.compress(bytes(10**6)) * 2000)
    site.answers |= {
        "/declared": Answer(headers={"Content-Length": 1001}),
        "/streamed": endless(b"HTTP/1.0 200 OK\r\n\r\n", bytes(100)),
        "/compressed": Answer(bomb, headers={"Content-Encoding": "gzip, gzip"}),
        "/small": Answer(gzip.compress(bytes(1000)), headers={"Content-Encoding": "gzip"}),
        "/moved": endless(b"HTTP/1.0 302 Found\r\nLocation: /small\r\n\r\n", bytes(100)),
    }
    assert fetch(f"{site.url}/moved", trusted=site.url) == bytes(1000)
    tracemalloc.start()
    for path in ("declared", "streamed", "compressed"):
        with pytest.raises(
            RefusedDownloadError, match="larger than 100,000 bytes" if path == "compressed" else "1,000"
        ):
            fetch(f"{site.url}/{path}", Caps(100_000, 30) if path == "compressed" else CAPS, trusted=site.url)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize("head", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_server_that_drips_is_cut_off(site, head):
    site.answers["/slow"] = endless(head, b"x", pause=0.02)
    with pytest.raises(DownloadError, match=r"more than 0\.3 seconds"):
        fetch(f"{site.url}/slow", Caps(10**6, 0.3), trusted=site.url)


def test_a_body_that_ends_early_is_an_error(site):
    site.answers["/short"] = Answer(b"half", headers={"Content-Length": 8})
    with pytest.raises(DownloadError, match="complete"):
        fetch(f"{site.url}/short", trusted=site.url)


def test_an_error_gives_its_status_and_wait_but_no_secret_of_the_url(site):
    site.answers["/busy"] = Answer(status=429, headers={"Retry-After": 7})
    with pytest.raises(DownloadError, match="429 Too Many Requests") as error:
        fetch(f"http://user:secret@127.0.0.1:{site.port}/busy?key=secret", trusted=site.url)
    assert (error.value.status, error.value.retry_after) == (429, 7) and "secret" not in str(error.value)


def test_retry_after_is_seconds_or_a_date():
    assert 0 < retry_after({"Retry-After": formatdate(time.time() + 900, usegmt=True)}) <= 900
    assert [retry_after({"Retry-After": value}) for value in ("12", "-1", "soon", "nan")] == [12, None, None, None]
