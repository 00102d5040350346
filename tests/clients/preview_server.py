"""Runs in a guest: a web server with a WebSocket that shouts back, and paths that behave badly."""

import base64
import hashlib
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = b"""<!doctype html><p id=said></p><script>
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => socket.send("hello");
socket.onmessage = (event) => said.textContent = event.data;
</script>"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {**headers, **({"Content_Length": len(body)} if body else {})}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def shout(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.send(101, Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=accept)
        while header := self.rfile.read(6):
            text = bytes(byte ^ header[2 + at % 4] for at, byte in enumerate(self.rfile.read(header[1] & 127)))
            self.wfile.write(bytes([0x81, len(text)]) + text.upper())

    def do_GET(self):
        if self.path == "/":
            self.send(200, PAGE, Content_Type="text/html")
        elif self.path == "/socket":
            self.shout()
        elif self.path == "/silent":
            time.sleep(600)
        elif self.path == "/garbage":
            self.wfile.write(b"not HTTP\r\n\r\n")
        elif self.path == "/switch":
            self.send(101)
        else:
            seen = {"path": self.path, **{name.lower(): value for name, value in self.headers.items()}}
            self.send(200, json.dumps(seen).encode(), Set_Cookie="own=1; Domain=localhost; Path=/")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        self.send(200, body)


server = ThreadingHTTPServer(("127.0.0.1", 8000), Handler)
print("listening", flush=True)
server.serve_forever()
