"""The servers that guests reach in network tests. They run in a namespace of their own, with no route out."""

import functools
import http.server
import json
import resource
import socket
import socketserver
import ssl
import struct
import sys
import threading
from pathlib import Path

HOST, HOST_OTHER, HOST_IPV6 = "203.0.113.1", "203.0.113.2", "2001:db8::1"
WEB, RAW, RESOLVER, INTERNAL, WEB_IPV6 = "203.0.113.10", "203.0.113.11", "203.0.113.53", "10.9.0.5", "2001:db8::10"
NAMES = {
    "web.test": WEB, "api.web.test": WEB, "neighbour.test": WEB, "raw.test": RAW, "six.test": WEB_IPV6,
    "mirror.test": INTERNAL, "inside.test": INTERNAL, "loop.test": "127.0.0.1", "own.test": HOST,
}
BLOCK = bytes(range(256)) * 4096


def note(folder, name, line):
    with open(folder / name, "a") as file:
        print(line, file=file)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 4096
    tls = None

    def finish_request(self, request, client):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection:
            super().finish_request(connection, client)

    def handle_error(self, request, client):
        """Clients that are cut off are what the tests are about."""


class Web(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_request(self, *_):
        note(Path(self.directory).parent, "requests", f"{self.headers['Host']} {self.path}")

    def log_error(self, *_):
        pass

    def begin(self, status, length, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        route, _, value = self.path[1:].partition("/")
        if route == "peer":
            self.begin(200, len(self.client_address[0]))
            self.wfile.write(self.client_address[0].encode())
        elif route == "redirect":
            self.begin(302, 0, Location=f"https://{value}/peer")
        elif route == "megabytes":
            self.begin(200, int(value) * len(BLOCK))
            for _ in range(int(value)):
                self.wfile.write(BLOCK)
        else:
            super().do_GET()


class Raw(socketserver.BaseRequestHandler):
    """The first byte chooses: echo, answer with a count, half-close first, reset, note a line, or note the ending."""

    def handle(self):
        mode = self.request.recv(1)
        if mode == b"r":
            self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return
        if mode == b"n":
            note(self.server.folder, "noted", self.request.makefile().readline().strip())
            self.request.sendall(b"noted\n")
            self.request.recv(1)
            return
        if mode == b"h":
            self.request.shutdown(socket.SHUT_WR)
        count = 0
        try:
            while data := self.request.recv(1 << 20):
                count += len(data)
                if mode == b"e":
                    self.request.sendall(data)
        except ConnectionResetError:
            count = "reset"
        if mode == b"c":
            self.request.sendall(str(count).encode())
        elif mode != b"e":
            note(self.server.folder, "counted", count)


def serve_dns(folder):
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.bind((RESOLVER, 53))
    print("ready", flush=True)
    while True:
        query, client = server.recvfrom(512)
        labels, position = [], 12
        while size := query[position]:
            labels.append(query[position + 1:position + 1 + size].decode())
            position += size + 1
        name, kind = ".".join(labels), query[position + 1:position + 3]
        note(folder, "queries", name)
        address = NAMES.get(name, "")
        family, answer = socket.AF_INET6 if ":" in address else socket.AF_INET, b""
        if address and kind == (b"\0\x1c" if ":" in address else b"\0\1"):
            packed = socket.inet_pton(family, address)
            answer = b"\xc0\x0c" + kind + struct.pack(">HIH", 1, 60, len(packed)) + packed
        header = query[:2] + struct.pack(">5H", 0x8180 if address else 0x8183, 1, bool(answer), 0, 0)
        server.sendto(header + query[12:position + 5] + answer, client)


def listen(folder, address, port, handler, tls=None):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    server = type("Server", (Server,), {"address_family": family, "tls": tls, "folder": folder})
    threading.Thread(target=server((address, port), handler).serve_forever, daemon=True).start()


def serve(folder, addresses):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem")
    web = functools.partial(Web, directory=str(folder / "www"))
    for address in addresses:
        for port, context in ((80, None), (8080, None), (443, tls)):
            listen(folder, address, port, web, context)


if __name__ == "__main__":
    place = Path(sys.argv[1])
    if sys.argv[2] == "world":
        serve(place, [WEB, WEB_IPV6, INTERNAL])
        listen(place, RAW, 443, Raw)
        serve_dns(place)
    else:
        serve(place, json.loads(sys.argv[2]))
        print("ready", flush=True)
        threading.Event().wait()
