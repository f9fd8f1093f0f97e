"""A stand-in for a model behind OpenAI's Responses API, as Codex calls it."""

import json
from typing import Any


class Model:
    """Has the agent run one shell command, and then ends the turn."""

    def __init__(self, command: str, last_words: str) -> None:
        self._command, self._last_words = command, last_words
        self.tool_outputs: list[str] = []

    def answer(self, body: bytes) -> bytes:
        """The server-sent events for one request."""
        history = json.loads(body)["input"]
        outputs = [item for item in history if item["type"] == "custom_tool_call_output"]
        self.tool_outputs = [json.dumps(item["output"]) for item in outputs]
        events: list[dict[str, Any]] = [
            {"type": "response.created", "response": {"id": "response"}},
            {"type": "response.output_item.done", "item": self._say() if outputs else self._call()},
            {"type": "response.completed", "response": {"id": "response"}},
        ]
        return "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events).encode()

    def _call(self) -> dict[str, Any]:
        # Codex offers `exec`, which takes JavaScript. Unless told to wait, it returns in seconds.
        wait = {"yield_time_ms": 300_000}
        arguments = json.dumps({"cmd": self._command, **wait})
        script = f"// @exec: {json.dumps(wait)}\ntext(await tools.exec_command({arguments}))"
        return {"type": "custom_tool_call", "call_id": "call", "name": "exec", "input": script}

    def _say(self) -> dict[str, Any]:
        content = [{"type": "output_text", "text": self._last_words}]
        return {"type": "message", "role": "assistant", "content": content}
