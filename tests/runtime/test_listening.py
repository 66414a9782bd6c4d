import socket
import ssl
from urllib.parse import urlsplit

import httpx2
import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from benchmarks.harness import serve
from fanlight.cli.client import Client, ClientError
from fanlight.runtime.listening import bind, load_tls, own_url, sends_keys_in_clear
from fanlight.shared.errors import SetupError
from fanlight.shared.settings import Settings
from tests.runtime.held import HeldRequest
from tests.waiting import eventually

NAME = "fanlight.test"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def pems(authority, tmp_path_factory):
    folder, issued = tmp_path_factory.mktemp("tls"), authority.issue_cert(NAME)
    issued.cert_chain_pems[0].write_to_path(folder / "cert")
    issued.private_key_pem.write_to_path(folder / "key")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "both")
    authority.issue_cert(NAME).private_key_pem.write_to_path(folder / "other-key")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    locking = serialization.BestAvailableEncryption(b"secret")
    (folder / "locked-key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locking)
    )
    return folder


def test_https_serves_its_public_name_and_the_command_line_on_this_machine(authority, pems, monkeypatch):
    settings = {"FANLIGHT_TLS_CERT": str(pems / "both"), "FANLIGHT_PUBLIC_URL": f"https://{NAME}/homes/"}
    with serve(only=["listings"], settings=settings) as server:
        assert f"Console:      https://{NAME}/homes/\n" in server.process.stdout.readline()
        trusting = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
        with httpx2.Client(verify=trusting, trust_env=False) as remote:
            assert remote.get(f"{server.url}/readyz", extensions={"sni_hostname": NAME}).status_code == 200
            with pytest.raises(httpx2.TransportError):
                remote.get(f"{server.url.replace('https', 'http')}/readyz")

        monkeypatch.setenv("XDG_STATE_HOME", server.environment["XDG_STATE_HOME"])
        with Client.find(data_dir=server.data_dir) as client:
            assert client.markets() == []
        another = authority.issue_cert(NAME).cert_chain_pems[0].bytes().decode()
        for pinned in (None, another):
            with Client(server.url, "key", pinned) as client, pytest.raises(ClientError, match="certificate"):
                client.markets()


def test_the_certificate_that_is_passed_on_never_includes_the_key(pems):
    assert load_tls(Settings(tls_cert=pems / "both")).certificate == (pems / "cert").read_text().strip()


@pytest.mark.parametrize(
    ("cert", "key", "cause"),
    [
        (None, "key", "needs its certificate"),
        ("absent", "key", "absent .* cannot be read: No such file"),
        ("cert", None, "and the private key"),
        ("cert", "other-key", "that belongs to it"),
        ("cert", "locked-key", "passphrase"),
    ],
)
def test_a_faulty_certificate_or_key_is_named(pems, cert, key, cause):
    with pytest.raises(SetupError, match=cause):
        load_tls(Settings(tls_cert=cert and pems / cert, tls_key=key and pems / key))


def test_a_port_in_use_is_named():
    with bind("localhost", 0) as taken:
        taken.listen()
        address, port = taken.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(SetupError, match=f"Port {port} of 127.0.0.1 cannot be used"):
            bind(address, port)


@pytest.mark.parametrize(
    ("address", "url", "exposed"),
    [
        ("127.0.0.1", "http://127.0.0.1:80", False),
        ("::1", "http://[::1]:80", False),
        ("0.0.0.0", "http://127.0.0.1:80", True),
        ("::", "http://[::1]:80", True),
        ("192.0.2.7", "http://192.0.2.7:80", True),
    ],
)
def test_each_kind_of_address_has_a_url_and_is_known_to_need_tls_or_not(address, url, exposed):
    assert own_url(address, 80, tls=False) == url
    assert sends_keys_in_clear(Settings(), address) == exposed
    assert not sends_keys_in_clear(Settings(public_url=f"https://{NAME}"), address)


def test_a_stopping_server_finishes_its_requests_and_gives_up_on_a_stalled_one(tmp_path):
    with serve(tmp_path, ["listings"], {"FANLIGHT_SHUTDOWN_SECONDS": "3"}) as server:
        answered, stalled = HeldRequest(server, "answered"), HeldRequest(server, "stalled")
        server.process.terminate()

        def refuses_connections():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", urlsplit(server.url).port))

        eventually(refuses_connections)
        assert answered.finish() == 200
        assert server.process.wait(60) == 0
        stalled.abandon()
    with serve(tmp_path, ["listings"]) as server:
        assert [market["id"] for market in server.http.get("/v1/markets").json()["items"]] == ["answered"]


def test_a_stopping_server_hands_back_its_jobs_without_counting_the_attempt(tmp_path):
    # With these, a job that was left leased would not resume in time, and one that was counted would fail.
    settings = {"FANLIGHT_JOB_LEASE_SECONDS": "3600", "FANLIGHT_JOB_ATTEMPTS": "1"}
    table = "id,price\n" + "".join(f"{number},100\n" for number in range(100_000))
    with serve(tmp_path, ["listings"], settings) as server:
        server.http.put("/v1/markets/town", json={"currency": "USD", "area_unit": "m2"})
        accepted = server.http.post("/v1/markets/town/imports", files={"table": ("a.csv", table.encode())})
        eventually(lambda: server.http.get(f"/v1/jobs/{accepted.json()['id']}").json()["state"] != "queued")
        server.process.terminate()
        assert server.process.wait(60) == 0
    with serve(tmp_path, ["listings"], settings) as server:
        assert server.wait(accepted, 120)["state"] == "succeeded"
        assert server.http.get("/v1/markets/town/listings", params={"limit": 1}).json()["total"] == 100_000
