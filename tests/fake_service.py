"""A scripted HTTP service on loopback, and the replies of Claude's Messages API for it to give."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeService:
    """`script` holds a reply for each POST; the last one repeats. A reply is (status, body, headers), or a function."""

    def __init__(self):
        self.script, self.pages, self.requests = [claude_says("Hola.")], {}, []
        self.released = threading.Event()
        service, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            wbufsize = -1

            def do_GET(self):
                self.answer(*((200, service.pages[self.path]) if self.path in service.pages else (404, "no")))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                with lock:
                    service.requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
                    reply = service.script.pop(0) if len(service.script) > 1 else service.script[0]
                with suppress(ConnectionError):
                    self.answer(*(reply(body) if callable(reply) else reply))

            def answer(self, status, body, headers=None):
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in (
                    {"content-type": "application/json", "content-length": len(data)} | (headers or {})
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

            def handle_error(self, *_):
                pass

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def hangs(self, then=(500, "")):
        return lambda _: self.released.wait(60) and then

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


def claude_says(text, stop_reason="end_turn", tokens=(48, 96), keep=None, extra=(), headers=None, **usage):
    """A stream with a thinking block and then `text`. Only its first `keep` events are sent, then `extra`."""
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-5", "content": []}
    events = [
        {
            "type": "message_start",
            "message": message | {"usage": {"input_tokens": tokens[0], "output_tokens": 1} | usage},
        },
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "thinking", "thinking": "", "signature": ""},
        },
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Pienso."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": tokens[1]}},
        {"type": "message_stop"},
    ]
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in [*events[:keep], *extra])
    return 200, body, {"content-type": "text/event-stream"} | (headers or {})


def claude_fails(status, message="no", wait="0.01"):
    return status, {"type": "error", "error": {"type": "api_error", "message": message}}, {"retry-after": wait}


def server_says(text, finish_reason="stop", prompt_tokens=9999):
    choice = {"message": {"content": text}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 9}}
