"""A company's network on loopback: a made-up certificate authority, TLS hosts, and proxies.

Every server here passes its connections on to one fixed loopback port, whatever host is asked for.
"""

import base64
import select
import socket
import socketserver
import ssl
import threading
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "service.example.test"
PEM = serialization.Encoding.PEM


class CompanyNetwork(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.asked = []  # The "host:port" of each connection that a proxy let through.
        self._key = ec.generate_private_key(ec.SECP256R1())
        is_authority = x509.BasicConstraints(ca=True, path_length=None)
        self.authority = folder / "authority.pem"
        self.authority.write_bytes(self._sign("Made-up CA", self._key, is_authority, days=1))

    def tls(self, port, host=HOST, days=1):
        """Puts TLS in front of a port, and gives the new port."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.DNSName(host)])
        plain = serialization.NoEncryption()
        (path := self.folder / "host.pem").write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, plain)
            + self._sign(host, key, names, days)
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return self._serve(port, lambda client: context.wrap_socket(client, server_side=True))

    def http_proxy(self, port, login="", refuse=0):
        """Gives the port of a CONNECT proxy. It answers any other method with 407."""

        def greet(client):
            head = b""
            while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
                head += byte
            is_let_in = head.startswith(b"CONNECT") and base64.b64encode(login.encode()) in head
            status = refuse or (200 if is_let_in else 407)
            if status == 200:
                self.asked.append(head.split()[1].decode())
            client.sendall(b"HTTP/1.1 %d Status\r\n\r\n" % status)
            return client if status == 200 else None

        return self._serve(port, greet)

    def socks_proxy(self, port, login=""):
        def greet(client):
            method = 2 if login else 0
            is_offered = method in client.recv(512)[2:]
            client.sendall(bytes([5, method if is_offered else 255]))
            if login and is_offered:
                user, password = login.encode().split(b":")
                expected = bytes([1, len(user), *user, len(password), *password])
                is_offered = client.recv(512) == expected
                client.sendall(bytes([1, not is_offered]))
            if not is_offered:
                return None
            request = client.recv(512)
            self.asked.append(f"{request[5:-2].decode()}:{int.from_bytes(request[-2:])}")
            client.sendall(bytes([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]))
            return client

        return self._serve(port, greet)

    def hangs_up(self):
        """Gives the port of a server that reads a little and then closes the connection."""
        return self._serve(0, lambda client: client.recv(4096) and None)

    def _sign(self, subject, key, extension, days):
        # A test may have moved Python's clock, but OpenSSL goes by the real one, as files do.
        now = datetime.fromtimestamp(self.folder.stat().st_mtime, UTC)
        name = x509.Name.from_rfc4514_string
        certificate = x509.CertificateBuilder(
            issuer_name=name("CN=Made-up CA"),
            subject_name=name(f"CN={subject}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=(now - timedelta(days=9)).replace(tzinfo=None),
            not_valid_after=(now + timedelta(days=days)).replace(tzinfo=None),
        ).add_extension(extension, critical=False)
        return certificate.sign(self._key, hashes.SHA256()).public_bytes(PEM)

    def _serve(self, port, greet):
        def handle(connection, *_):
            with suppress(OSError):
                if client := greet(connection):
                    with client, socket.create_connection(("127.0.0.1", port)) as target:
                        _pass_on(client, target)

        server = self.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        self.callback(server.shutdown)
        return server.server_address[1]


def stand_in_for_the_resolver(monkeypatch):
    """Gives the addresses by host that the resolver then knows: loopback, and what a test adds."""
    known = {"127.0.0.1": ["127.0.0.1"], "localhost": ["127.0.0.1"]}

    def look_up(host, port, *args, **options):
        if not (addresses := known.get(host.decode() if isinstance(host, bytes) else host)):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port)) for each in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


def _pass_on(client, target):
    other = {client: target, target: client}
    while ready := select.select(list(other), [], [], 10)[0]:
        if not (data := ready[0].recv(65536)):
            return
        other[ready[0]].sendall(data)
