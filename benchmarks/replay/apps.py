#!/usr/bin/env python3
"""Records each task of the real test applications once with a scripted model, and replays it on freshly started applications.

Usage: apps.py [--rounds N] [--keep DIR] [TASK...]     ERRAND names the binary, SHARED the folder with apps/.
Every round but the first gives the variables other values, and changes the data that the tasks read.
The scripted model proves the mechanics of recording, and says nothing of how well a real one does the tasks.
"""
import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Iterator

from scripts import Call, Info, Script, change_data, scripts

APPS = Path(os.environ.get("SHARED", "../shared")).resolve() / "apps" / "apps"
ERRAND = os.environ.get("ERRAND", "bin/errand")
# The tasks that ask for an answer, and how each is found, as a judge's criteria would say.
QUESTIONS = {"gitea-login": "", "gitea-find-issue": "", "gitea-count-issues": "list", "wiki-search": "", "db-filter": "compare"}


class Model(BaseHTTPRequestHandler):
    """Chat Completions that makes the next call of its script. As the judge it gives the task's kind, and agrees to everything."""

    calls: list[Call] = []
    criterion: dict[str, str] = {}
    quote = ""
    requests = 0

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        Model.requests += 1
        if request.get("tools"):
            name, args = Model.calls.pop(0) if Model.calls else ("finish", {"status": "failed", "answer": "The script is over.", "evidence": []})
            Model.quote = "".join(args.get("evidence", [])[:1])
            call = {"index": 0, "id": f"call_{Model.requests}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
            choice = {"delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        else:  # one reply that passes for criteria, a review and a verdict
            met = {"number": 1, "verdict": "met", "cite": [{"entry": 1, "quote": Model.quote}]}
            reply = {"criteria": [Model.criterion | met], "decision": "allow", "unasked": [], "misstated": []}
            choice = {"delta": {"role": "assistant", "content": json.dumps(reply)}, "finish_reason": "stop"}
        chunk = {"choices": [{"index": 0, **choice}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def fresh_apps() -> Iterator[tuple[Path, Info]]:
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run([APPS, "up", folder], check=True, stdout=subprocess.DEVNULL)
        try:
            yield Path(folder), json.loads(Path(folder, "apps.json").read_text())
        finally:
            subprocess.run([APPS, "down", folder], stdout=subprocess.DEVNULL, check=False)


def errand(info: Info, *words: str) -> tuple[bool, str, str]:
    flags = ["--headless", "--allow", "127.0.0.1", "--downloads", info["downloads"], "--json"]
    done = subprocess.run([ERRAND, *words, *flags], text=True, capture_output=True, check=False)
    return done.returncode == 0, json.loads(done.stdout or "{}").get("answer", ""), done.stderr


def verdict(folder: Path, name: str, ran: tuple[bool, str, str], *more: str) -> bool:
    claimed, answer, log = ran
    check = subprocess.run([APPS, "check", folder, name, answer, *more], capture_output=True, text=True, check=False)
    passed = claimed and check.returncode == 0
    if not passed:
        print(f"{'FALSE DONE' if claimed else 'FAIL'} {name}: {answer}\n{log}{check.stdout}{check.stderr}", flush=True)
    return passed


def record(names: list[str], home: Path) -> None:
    with fresh_apps() as (folder, info):
        all_scripts = scripts(info, folder)
        for name in names:
            (home / f"{name}.json").write_text(json.dumps(info))
            task = json.loads(subprocess.check_output([APPS, "show", folder, name]))
            login = info["gitea"]["logins"][int(name == "gitea-login")]
            Model.calls = list(all_scripts[name].calls)
            Model.criterion = {"kind": "answer" if name in QUESTIONS else "change", "text": task["task"], "method": QUESTIONS.get(name, "")}
            text = f"{task['task']} Sign in as {login['username']} with the password {login['password']}"
            ran = errand(info, "run", text, "--url", task["start"], "--save", name)
            print("recorded" if verdict(folder, name, ran) else "not recorded", name, *re.findall(r"\n! (?!the password).*", ran[2]), flush=True)


def variables(name: str, home: Path, info: Info, other: dict[str, str]) -> list[str]:
    """Moves a procedure to these applications, gives it its password, and replaces defaults by other values."""
    was = json.loads((home / f"{name}.json").read_text())
    moved = {was[app]["url"]: info[app]["url"] for app in ("gitea", "wiki", "db")} | {was["files"] + "/checkout-trace.log": info["files"] + "/checkout-trace.log"}
    other = {old.replace(info["files"], was["files"]): new.replace("{files}", info["files"]) for old, new in other.items()}
    text = (home / "procedures" / f"{name}.yaml").read_text()
    flags = []
    for variable, default in re.findall(r"^  (\w+): (.*)$", text.split("\nsteps:")[0], re.M):
        password = info["gitea"]["logins"][int(name == "gitea-login")]["password"]
        if value := password if "secret: true" in default else (moved | other).get(default.strip("\"'")):
            flags += ["--var", f"{variable}={value}"]
    return flags


def other_checks(folder: Path, info: Info, all_scripts: dict[str, Script]) -> Path:
    tasks, whole = json.loads(APPS.with_name("tasks.json").read_text()), change_data(info, folder)
    for task in tasks:
        script, text = all_scripts[task["id"]], json.dumps(task["check"])
        for old, new in (script.checks | script.other).items():
            text = re.sub(rf"(?<![\w.]){re.escape(old)}(?!\w)", new.replace("\\", "\\\\"), text)
        task["check"] = whole.get(task["id"], json.loads(text))
    (folder / "other.json").write_text(json.dumps(tasks))
    return folder / "other.json"


def replay(names: list[str], home: Path, differently: bool) -> int:
    with fresh_apps() as (folder, info):
        all_scripts = scripts(info, folder)
        checks = ["--tasks", str(other_checks(folder, info, all_scripts))] if differently else []
        passed = 0
        for name in names:
            if (home / "procedures" / f"{name}.yaml").exists():
                ran = errand(info, "replay", name, *variables(name, home, info, all_scripts[name].other if differently else {}))
                passed += verdict(folder, name, ran, *checks)
        return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="keep the procedures in this ERRAND_HOME, and don't record them again")
    parser.add_argument("tasks", nargs="*")
    args = parser.parse_args()
    names = args.tasks or [task["id"] for task in json.loads(APPS.with_name("tasks.json").read_text())]
    names.sort(key=lambda name: name == "gitea-new-issue")  # a new issue changes what others read
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        home = args.keep or Path(scratch)
        home.mkdir(exist_ok=True)
        os.environ.update(ERRAND_HOME=str(home), ERRAND_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", ERRAND_MODEL="script", ERRAND_API_KEY="none")
        if missing := [name for name in names if not (home / "procedures" / f"{name}.yaml").exists()]:
            record(missing, home)
        Model.calls, Model.requests, failures = [], 0, 0
        for number in range(args.rounds):
            passed = replay(names, home, differently=number > 0)
            failures += len(names) - passed
            print(f"round {number + 1}: {passed} of {len(names)}, {Model.requests} model calls so far", flush=True)
    return int(failures + Model.requests > 0)


if __name__ == "__main__":
    sys.exit(main())
