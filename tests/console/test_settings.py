"""Addresses, certificates and headers."""

import datetime
import ipaddress
import os
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from backline_console.drivers import open_desk
from backline_console.settings import ConsoleSettings
from backline_service.errors import Unavailable
from tests.console.scripted_desk import scripted_desk

pytestmark = pytest.mark.anyio


@pytest.fixture
def configured(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("BACKLINE_", "OPENMIXER_"))]:
        monkeypatch.delenv(name)

    def desk(address, **variables):
        monkeypatch.setenv("OPENMIXER_CONSOLE", address)
        for name, value in variables.items():
            monkeypatch.setenv(f"BACKLINE_CONSOLE_{name.upper()}", str(value))
        return open_desk(ConsoleSettings())

    return desk


def self_signed(path):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "desk")])
    day = datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked)
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("", "http://127.0.0.1:8080"),
        (" desk.invalid:8080/api/ ", "http://desk.invalid:8080"),
        ("HTTP://user:secret@desk.invalid/mixer", "http://desk.invalid/mixer"),
        ("X32://desk.invalid", "x32://desk.invalid:10023"),
        ("x32://desk.invalid:9/", "x32://desk.invalid:9"),
    ],
)
async def test_an_address_as_people_type_it(configured, typed, named):
    async with configured(typed) as desk:
        assert (desk.address, desk.simulated) == (named, False)


@pytest.mark.parametrize(
    ("address", "variables", "named"),
    [
        ("wing://127.0.0.1:{}", {}, "OPENMIXER_CONSOLE"),
        ("x32://", {}, "OPENMIXER_CONSOLE"),
        ("http://127.0.0.1:99{}", {}, "OPENMIXER_CONSOLE"),
        ("http://127.0.0.1:{}", {"headers": "Authorization: x"}, "BACKLINE_CONSOLE_HEADERS"),
        ("http://127.0.0.1:{}", {"headers": '{"A": "b\\r\\n"}'}, "BACKLINE_CONSOLE_HEADERS"),
        ("https://127.0.0.1:{}", {"ca_file": __file__}, "BACKLINE_CONSOLE_CA_FILE"),
    ],
)
async def test_a_mistake_is_named_by_every_call(configured, address, variables, named):
    with scripted_desk() as server:
        async with configured(address.format(server.server_port), **variables) as desk:
            with pytest.raises(Unavailable, match=f"{named} must"):
                await desk.request("GET", "/channel")


async def test_a_private_certificate_and_extra_headers(configured, tmp_path):
    with scripted_desk(self_signed(tmp_path / "root.pem")) as server:
        async with configured(server.address) as desk:
            with pytest.raises(Unavailable, match="Set BACKLINE_CONSOLE_CA_FILE"):
                await desk.request("PATCH", "/cue", {})
        assert server.requests == []
        more = {"ca_file": tmp_path / "root.pem", "headers": '{"Authorization": "Bearer x"}'}
        async with configured(server.address, **more) as desk:
            assert (await desk.request("GET", "/channel")).is_missing
        assert server.last_headers["Authorization"] == "Bearer x"
