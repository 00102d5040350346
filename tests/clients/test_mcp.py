"""`sandglass mcp`, by the official TypeScript client and by hand."""

import json


def test_the_official_client_uses_every_tool(sandglass, node):
    sandglass.configure(prices={"core": 0.25}, policy={"longest_run": "1h"})
    node("mcp/tools.js", {"program": str(sandglass.program), "env": sandglass.env})


def test_a_bad_message_is_answered_and_the_next_is_served(sandglass):
    lines = [b"{", b"[]", b'{"id": 1, "method": "absent"}', b'{"id": 2, "method": "tools/call", "params": 5}',
             b'{"id": 3, "method": "tools/call", "params": {"name": "absent"}}', b'"' + b"x" * (17 << 20) + b'"',
             b'{"method": "notifications/initialized"}', b'{"id": "last", "method": "ping"}']
    replies = [json.loads(line) for line in sandglass("mcp", input=b"\n".join(lines) + b"\n").out.splitlines()]
    assert [(reply["id"], reply.get("error", {}).get("code")) for reply in replies] == [
        (None, -32700), (None, -32600), (1, -32601), (2, -32600), (3, -32602), (None, -32600), ("last", None)]
