"""A model on loopback, which prints its URL. Only the reviewer of try-binary.sh finds a flaw."""

import json
import threading

from servers import message_stream, serve_model


def reply(request: bytes) -> str:
    result: dict[str, object] = {"outcome": "clean", "summary": "Reviewed.", "findings": []}
    if b"OUR-REVIEWER" in request:
        place = {"file": "app.txt", "line": 1}
        finding = {**place, "severity": "high", "title": "Found by our reviewer", "detail": "It says two."}
        result |= {"outcome": "findings", "findings": [finding]}

    block = {"type": "tool_use", "id": "toolu_1", "name": "Finish", "input": {}}
    return message_stream(block, {"type": "input_json_delta", "partial_json": json.dumps(result)}, "tool_use")


print(serve_model(reply), flush=True)
threading.Event().wait()
