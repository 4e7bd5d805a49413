"""Servers on loopback: scripted models, a small real one, and a folder."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from scratch import REPOSITORY, Scratch


def serve(handler: Callable[..., BaseHTTPRequestHandler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def serve_model(reply: Callable[[bytes], str]) -> str:
    """Serves the Messages API. `reply` makes a stream of events from a request's body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            stream = reply(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(stream.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    return serve(Handler)


def message_stream(block: dict[str, Any], delta: dict[str, str], stop: str) -> str:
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


def text_stream(text: str) -> str:
    return message_stream({"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn")


class InstantModel:
    """Answers the Messages API: with a `Read` call `calls` times, and then with a word."""

    def __init__(self) -> None:
        self.calls = 0
        self.request_sizes: list[int] = []
        self.url = serve_model(self.reply)

    def reply(self, request: bytes) -> str:
        self.request_sizes.append(len(request))
        if not self.calls:
            return text_stream("done")
        block = {"type": "tool_use", "id": f"toolu_{self.calls}", "name": "Read", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": '{"file_path": "note"}'}
        self.calls -= 1
        return message_stream(block, delta, "tool_use")


@contextlib.contextmanager
def local_model(scratch: Scratch, folder: Path) -> Iterator[str]:
    """Makes the model of the size that SIZE names the one of `scratch`, and gives its name."""
    scripts = REPOSITORY / "examples/local-model"
    subprocess.run([scripts / "fetch.sh", folder], check=True)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    scratch.env |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "SKILLPM_MODEL": "openai/local"}
    size = os.environ.get("SIZE", "360M")
    environment = scratch.env | {"PORT": port, "SIZE": size}
    server = subprocess.Popen([scripts / "serve.sh", folder], env=environment, stderr=subprocess.DEVNULL)
    try:
        while '"ok"' not in scratch.run(f"curl -s http://127.0.0.1:{port}/health", check=False):
            if server.poll() is not None:
                raise SystemExit("the model's server ended")
            time.sleep(0.5)
        yield f"SmolLM2-{size}-Instruct"
    finally:
        server.terminate()
        server.wait()


def serve_folder(folder: Path, asked: list[str]) -> str:
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            asked.append(self.path)

    return serve(functools.partial(Handler, directory=str(folder)))
