"""What a policy may use: errand's tools over MCP, and the lines of their output."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from typing import Any

STRING = r'"(?:[^"\\]|\\.)*"'
NODE = re.compile(rf'(?:\[(e\d+)\] ([\w-]+)|([\w-]+)(?= "))(?: ({STRING}))?(.*)')


class Stuck(Exception):
    """A tool failed, or its output lacks what the policy needs."""


class Server:
    """`errand mcp` on stdio."""

    def __init__(self, program: str, home: str) -> None:
        self.process = subprocess.Popen(
            [program, "mcp", "--headless"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | {"ERRAND_HOME": home}
        )
        self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "miniwob", "version": "1"}})
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def ask(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        self.send({"id": 1, "method": method, "params": params})
        for line in self.process.stdout or []:
            if (reply := json.loads(line)).get("id") == 1:
                if "error" in reply:
                    raise Stuck(reply["error"]["message"])
                return dict(reply["result"])
        raise RuntimeError("errand ended")

    def call(self, tool: str, **arguments: Any) -> str:
        result = self.ask("tools/call", {"name": "browser_" + tool, "arguments": arguments})
        return "\n".join(part.get("text", "") for part in result["content"])

    def close(self) -> None:
        self.process.communicate()


@dataclass
class Line:
    """One line of a snapshot. Plain text has a name and nothing else."""

    depth: int
    ref: str
    role: str
    name: str
    states: str

    def __getitem__(self, key: str) -> str:
        found = re.search(rf" {key}=({STRING})", self.states)
        return str(json.loads(found[1])) if found else ""

    def has(self, state: str) -> bool:
        return state in re.sub(STRING, "", self.states).split()


def parse(text: str) -> list[Line]:
    lines = []
    for row in text.splitlines():
        item = row.lstrip()
        depth = len(row) - len(item)
        if node := NODE.fullmatch(item):
            lines.append(Line(depth, node[1] or "", node[2] or node[3], json.loads(node[4] or '""'), node[5]))
        elif not item.startswith("["):
            lines.append(Line(depth, "", "", json.loads(item) if item.startswith('"') else item, ""))
    return lines


class Page:
    """One episode as a policy has it. Targets are refs from snapshots: no selectors and no scripts."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._lines: list[Line] | None = None
        self.transcript: list[str] = []
        self.actions = 0

    def _call(self, tool: str, **arguments: Any) -> str:
        text = self._server.call(tool, **arguments)
        self.transcript.append(f"> {tool} {json.dumps(arguments)}\n{text}")
        if text.startswith(("failed", "blocked")):
            raise Stuck(text.splitlines()[0])
        return text

    def _act(self, tool: str, **arguments: Any) -> str:
        self._lines = None
        self.actions += 1
        return self._call(tool, **arguments)

    @property
    def lines(self) -> list[Line]:
        if self._lines is None:
            self._lines = parse(self._call("snapshot", full=True))
        return self._lines

    def read(self, pattern: str) -> tuple[str, ...]:
        """The groups of a pattern in the page's words."""
        found = re.search(pattern, " ".join(line.name for line in self.lines))
        if not found:
            raise Stuck(f"no text like {pattern}")
        return found.groups()

    def all(self, role: str = "", name: str | None = None, **states: str) -> list[Line]:
        """The lines with a ref that have one of these roles, this name, and states that contain these words."""
        return [
            line
            for line in self.lines
            if line.ref and (not role or line.role in role.split()) and name in (None, line.name) and all(part in line[key] for key, part in states.items())
        ]

    def one(self, role: str = "", name: str | None = None, **states: str) -> Line:
        if found := self.all(role, name, **states):
            return found[0]
        raise Stuck(f"no {role} {name!r} {states or ''} with a ref")

    def after(self, line: Line) -> list[Line]:
        return self.lines[[id(other) for other in self.lines].index(id(line)) + 1 :]

    def click(self, line: Line) -> str:
        return self._act("click", target=line.ref)

    def hover(self, line: Line) -> str:
        return self._act("hover", target=line.ref)

    def type(self, line: Line, text: str, submit: bool = False) -> str:
        return self._act("type", target=line.ref, text=text, submit=submit)

    def fill(self, *fields: tuple[Line, str]) -> str:
        return self._act("fill_form", fields=[{"target": line.ref, "value": value} for line, value in fields])

    def select(self, line: Line, *values: str) -> str:
        return self._act("select_option", target=line.ref, values=values)

    def press(self, key: str) -> str:
        return self._act("press_key", key=key)

    def drag(self, start: Line, end: Line) -> str:
        return self._act("drag", startTarget=start.ref, endTarget=end.ref)

    def scroll(self, line: Line, direction: str) -> str:
        return self._act("scroll", target=line.ref, direction=direction)

    def submit(self, name: str = "Submit") -> None:
        self.click(self.one("button", name))
