"""A chat server on loopback that answers, or fails, as a test tells it to."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, end="stop"):
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": end}]}


class MockTeacher(ThreadingHTTPServer):
    """`answer` maps a request's number and body to a reply's body, or to a status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda number, body: completion("It is causal.")
        self.requests, self.keys, self.active, self.most_active = [], set(), 0, 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            number = len(server.requests)
            server.requests.append(body)
            server.keys.add(self.headers["Authorization"])
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        reply = server.answer(number, body)
        with server.lock:
            server.active -= 1
        status, reply = (
            (reply, {"error": self.headers["Authorization"]})
            if isinstance(reply, int)
            else (200, reply)
        )
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with contextlib.suppress(ConnectionError):  # the client may have timed out
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
