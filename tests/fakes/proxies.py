"""A company's network on loopback: proxies that lead every name to one local port, and a private certificate."""

import datetime
import select
import socket
import ssl
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Relay(BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        first = client.recv(65536)
        proxy.seen.append(first)
        if proxy.refusal:
            return client.sendall(b"HTTP/1.1 %s\r\ncontent-length: 0\r\n\r\n" % proxy.refusal)
        with socket.create_connection(("127.0.0.1", proxy.target)) as server, suppress(ConnectionError):
            if first.startswith(b"\x05"):
                client.sendall(b"\x05\x00")
                client.recv(512)
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            elif first.startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(first)
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                (server if source is client else client).sendall(data)
        return None


class FakeProxy(ThreadingTCPServer):
    """Speaks HTTP and SOCKS 5."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.seen, self.refusal = target, [], b""
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def serve_with_tls(server, name, path):
    """Makes a server speak TLS as `name`, with a certificate that nobody trusts yet. That is saved at `path`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    accept = server.get_request

    def get_request():
        connection, client = accept()
        return context.wrap_socket(connection, server_side=True), client

    server.get_request = get_request
