"""A scripted HTTP service on loopback, and the replies of Claude's Messages API for it to give."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeService:
    """Answers each POST with the next reply in `script`, whose last one repeats, and each GET from `pages`.

    A reply is (status, body, headers), or a function from the request's body to one. A body is a string, bytes, JSON,
    or an iterator of bytes to send as they come. As a proxy, it refuses every tunnel.
    """

    def __init__(self):
        self.script = [claude_says("Hola.")]
        self.pages = {}
        self.has_processor = False  # when asked, as a vLLM server would be; the question is not among `requests`
        self.requests = []  # the POSTs and CONNECTs
        self.released = threading.Event()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def next_reply(self, request):
        if "cuaderno_are_you_there" in request["body"].get("vllm_xargs", {}):
            refusal = {"error": {"message": "cuaderno_are_you_there is not one of the sampler's settings"}}
            return (400, refusal) if self.has_processor else (200, {"choices": [{"text": "."}]})
        with self._lock:
            self.requests.append(request)
            reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return reply(request["body"]) if callable(reply) else reply

    def hangs(self, then=(500, "")):
        """A reply that is held back until the service is released."""

        def reply(_):
            self.released.wait(60)
            return then

        return reply

    def trickles(self, chunk=b" ", pause=0.02):
        """A reply whose body goes on until the service is released."""

        def chunks():
            while not self.released.wait(pause):
                yield chunk

        return lambda _: (200, chunks())

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        pass


class _Handler(BaseHTTPRequestHandler):
    wbufsize = -1  # buffered, so that the headers and a short body go in one packet

    def do_GET(self):
        pages = self.server.service.pages
        if self.path in pages:
            self.answer(200, pages[self.path])
        else:
            self.answer(404, "no")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.service.next_reply({"path": self.path, "headers": dict(self.headers), "body": body})
        with suppress(ConnectionError):
            self.answer(*reply)

    def do_CONNECT(self):
        self.server.service.requests.append({"path": self.path, "headers": dict(self.headers), "body": None})
        self.answer(403, "no tunnels")

    def answer(self, status, body, headers=None):
        usual = {"content-type": "application/json"}
        if not isinstance(body, Iterator):
            data = _as_bytes(body)
            usual["content-length"] = len(data)
            body = [data]
        self.send_response(status)
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)
            self.wfile.flush()

    def log_message(self, *_):
        pass


def _as_bytes(body):
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def use_as_proxy(service, monkeypatch):
    """Whatever is not for this machine then goes to `service`, and no further."""
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, service.url)
        monkeypatch.setenv(name.upper(), service.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


def claude_says(text, stop_reason="end_turn", tokens=(48, 96), keep=None, extra=(), headers=None, **usage):
    """A stream with a thinking block and then `text`. Only its first `keep` events are sent, then `extra`."""
    events = _events([[{"type": "text_delta", "text": text}]], stop_reason, tokens, usage)
    return _stream([*events[:keep], *extra], headers)


def claude_cites(*stretches):
    """Each is a text, and the (document, first sentence, end sentence) that it cites, or None."""
    blocks = []
    for text, place in stretches:
        blocks.append([{"type": "text_delta", "text": text}])
        if place:
            citation = dict(zip(["document_index", "start_block_index", "end_block_index"], place, strict=True))
            citation |= {"type": "content_block_location", "cited_text": ""}
            blocks[-1].insert(0, {"type": "citations_delta", "citation": citation})
    return _stream(_events(blocks, "end_turn", (48, 96), {}))


def _events(text_blocks, stop_reason, tokens, usage):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-5", "content": []}
    message["usage"] = {"input_tokens": tokens[0], "output_tokens": 1} | usage
    thinking = (
        {"type": "thinking", "thinking": "", "signature": ""},
        [{"type": "thinking_delta", "thinking": "Pienso."}],
    )
    blocks = [thinking, *(({"type": "text", "text": ""}, deltas) for deltas in text_blocks)]

    events = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": tokens[1]}}
    return [*events, ending, {"type": "message_stop"}]


def _stream(events, headers=None):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, body, {"content-type": "text/event-stream"} | (headers or {})


def claude_fails(status, message="no", wait="0.01"):
    return status, {"type": "error", "error": {"type": "api_error", "message": message}}, {"retry-after": wait}


def server_says(text, finish_reason="stop", prompt_tokens=9999):
    choice = {"message": {"content": text}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 9}}
