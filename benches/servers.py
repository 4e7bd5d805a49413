"""Servers on loopback that keep what they were asked: an instant model, and a folder."""

import functools
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def serve(handler: Callable[..., BaseHTTPRequestHandler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class InstantModel:
    """Answers the Messages API: with a `Read` call `calls` times, and then with a word."""

    def __init__(self) -> None:
        self.calls = 0
        self.request_sizes: list[int] = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                model.request_sizes.append(len(self.rfile.read(int(self.headers["content-length"]))))
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                self.wfile.write(model.reply().encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        self.url = serve(Handler)

    def reply(self) -> str:
        block: dict[str, Any] = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": "done"}, "end_turn"
        if self.calls:
            block = {"type": "tool_use", "id": f"toolu_{self.calls}", "name": "Read", "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": '{"file_path": "note"}'}, "tool_use"
            self.calls -= 1
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage}
        events: list[dict[str, Any]] = [
            {"type": "message_start", "message": {**message, "model": "instant"}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def serve_folder(folder: Path, asked: list[str]) -> str:
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            asked.append(self.path)

    return serve(functools.partial(Handler, directory=str(folder)))
