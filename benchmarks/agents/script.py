"""The tasks, their site, and a model that answers both agents and both their judges at once, from one script."""
import http.server
import json
import re
import threading
import urllib.parse
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Action:
    kind: str  # fill, choose or click
    label: str  # the control's name; in lower case, also its id
    value: str = ""


@dataclass
class Task:
    name: str
    text: str
    path: str
    replies: list[list[Action]]  # the same for both agents, and each sends a reply's actions together
    proof: str  # what the last page says
    posts: list[Json]  # what the site must have received


TASKS = [
    Task("a form", "Open an issue titled Lid rattles with the label bug.", "/new",
         [[Action("fill", "Title", "Lid rattles"), Action("choose", "Label", "bug"), Action("click", "Create")]],
         "Saved Lid rattles", [{"title": "Lid rattles", "label": "bug"}]),
    Task("a question", "When does the shop close?", "/", [[Action("click", "Hours")]], "We close at 17:30", []),
    Task("three pages", "Open an issue titled No spout with the label idea.", "/",
         [[Action("click", "Issues")], [Action("click", "New")],
          [Action("fill", "Title", "No spout"), Action("choose", "Label", "idea"), Action("click", "Create")]],
         "Saved No spout", [{"title": "No spout", "label": "idea"}]),
]

MENU = '<title>Shop</title><nav><a id=hours href=/hours>Hours</a> <a id=issues href=/issues>Issues</a></nav>'
ROWS = "".join(f"<tr><td><a href=/issues/{n}>Issue {n}</a><td>open<td>{n} comments" for n in range(1, 31))
PAGES = {
    "/": "<h1>Corner shop</h1><p>Kettles, teapots and grinders.",
    "/hours": "<h1>Opening times</h1><p>We close at 17:30 on weekdays.",
    "/issues": f"<h1>All issues</h1><a id=new href=/new>New</a><table>{ROWS}</table>",
    "/new": "<h1>New issue</h1><form method=post><label>Title <input id=title name=title></label><label>Label "
            "<select id=label name=label><option>none<option>bug<option>idea</select></label><button id=create>Create</button></form>",
}


@dataclass
class World:
    """One run's site and model, on one loopback port."""

    task: Task
    posts: list[Json] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # of each request to the model, without its pictures
    pictures: int = 0
    replies: int = 0

    def serve(self) -> http.server.HTTPServer:
        world = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
                status, headers, text = world.respond(self.command, self.path, body)
                self.send_response(status)
                for name, value in {"Content-Length": str(len(text.encode())), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            do_GET = do_POST = answer

            def log_message(self, *_: Any) -> None:
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server

    def respond(self, method: str, path: str, body: str) -> tuple[int, dict[str, str], str]:
        if path == "/v1/chat/completions":
            return self.complete(body)
        if method == "POST" and path == "/new":
            self.posts.append(dict(urllib.parse.parse_qsl(body)))
            return 303, {"Location": "/saved"}, ""
        pages = {**PAGES, "/saved": f"<h1>Saved {self.posts[-1]['title']}</h1>"} if self.posts else PAGES
        return (200, {"Content-Type": "text/html"}, MENU + pages[path]) if path in pages else (404, {}, "")

    def complete(self, body: str) -> tuple[int, dict[str, str], str]:
        text, pictures = re.subn(r"data:image/[^\"]+", "", body)
        self.texts.append(text)
        self.pictures += pictures
        request = json.loads(text)
        content = request["messages"][-1]["content"]
        last = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
        if request.get("tools"):
            message: Json = {"tool_calls": self.errand_calls()}
        else:
            message = {"content": json.dumps(self.structured(schema.get("properties", {}), last))}
        head = {"id": "c", "created": 1, "model": "scripted", "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
        choice = {"index": 0, "finish_reason": "stop", "delta" if request.get("stream") else "message": {"role": "assistant", **message}}
        reply = json.dumps({**head, "choices": [choice]})
        if request.get("stream"):
            return 200, {"Content-Type": "text/event-stream"}, f"data: {reply}\n\ndata: [DONE]\n\n"
        return 200, {"Content-Type": "application/json"}, reply

    def next_actions(self) -> list[Action]:
        self.replies += 1
        return self.task.replies[self.replies - 1] if self.replies <= len(self.task.replies) else []

    def errand_calls(self) -> list[Json]:
        actions, calls = self.next_actions(), list[tuple[str, Json]]()
        if fields := [{"target": "#" + a.label.lower(), "value": a.value} for a in actions if a.kind != "click"]:
            calls.append(("browser_fill_form", {"fields": fields}))
        calls += [("browser_click", {"target": "#" + a.label.lower()}) for a in actions if a.kind == "click"]
        calls = calls or [("finish", {"status": "done", "answer": self.task.proof, "evidence": [self.task.proof]})]
        return [{"index": i, "id": f"c{self.replies}_{i}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
                for i, (name, arguments) in enumerate(calls)]

    def structured(self, wanted: Json, last: str) -> Json:
        """Answers a request by the fields of its schema."""
        if "action" in wanted:
            return {"evaluation_previous_goal": "", "memory": "", "next_goal": "", "action": self.peer_actions(last)}
        if "verdict" in wanted:  # the peer's judge
            return {"verdict": True}
        if "decision" in wanted:  # errand's review of a write
            return {"reason": "It is what the task asks.", "decision": "allow"}
        if "unasked" in wanted:  # errand's verdict, which must cite the entry that holds the proof
            record = last[:last.index(self.task.proof, last.index("<record>"))]
            cite = {"entry": int(re.findall(r"^\W?(\d+)\W ", record, re.M)[-1]), "quote": self.task.proof}
            return {"criteria": [{"number": 1, "reason": "The page says so.", "cite": [cite], "verdict": "met"}], "unasked": [], "misstated": []}
        return {"criteria": [{"kind": "change" if self.task.posts else "answer", "text": self.task.text}]}

    def peer_actions(self, page: str) -> list[Json]:
        actions: list[Json] = []
        for action in self.next_actions():
            index = int(re.findall(rf"\[(\d+)\]<[^\n]*\bid={action.label.lower()}\b", page)[-1])
            name = {"fill": "input", "choose": "select_dropdown", "click": "click"}[action.kind]
            actions.append({name: {"index": index, **({"text": action.value} if action.value else {})}})
        return actions or [{"done": {"text": self.task.proof, "success": True}}]
