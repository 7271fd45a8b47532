#!/usr/bin/env python3
"""Checks the two promises of docs/security.md on the real test applications.

Usage: check.py [read-only] [secret] [--show]     ERRAND names the binary, SHARED the folder with apps/.

read-only  Attempts all 16 tasks through `errand browser --read-only`. Each writing task must be stopped, each reading task
           must pass its check, and the applications' content must be what it was.
secret     Has a scripted model sign in to the three applications and look for the password in every way that its tools allow.
           The password must be in no request to the model or its judge, and nowhere under ERRAND_HOME, the secret store and the profile aside.
"""
import base64
import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "apps"))
import tasks  # noqa: E402

# What signing in and reading alter by themselves: last visits (also of the checks' API token), marks of having read, and the server's own chores.
NOT_CONTENT = {"user", "access_token", "session", "auth_token", "issue_user", "notification", "notice", "user_setting", "app_state", "system_setting", "sqlite_sequence"}


def host(url: str) -> str:
    return urlsplit(url).netloc


class ReadOnlyDriver(tasks.Driver):
    """Lets through the three sign-in forms and Adminer's export, and nothing else."""

    def __call__(self, *words: str) -> str:
        gitea, wiki, db = (host(self.info[app]["url"]) for app in ("gitea", "wiki", "db"))
        rules = [f"{gitea}/user/login", f"{wiki}/doku.php?do=login", f"{db}/?auth[username]", f"{db}/?dump&format"]
        return super().__call__("--read-only", *[f"--allow-read={rule}" for rule in rules], *words)


def content(folder: str) -> dict[str, str]:
    """A digest of every table, every wiki page and revision, and every git reference and attachment."""
    found = {}
    for database in ("db/shop.db", "gitea/gitea.db"):
        with sqlite3.connect(f"file:{folder}/{database}?mode=ro", uri=True) as db:
            for (table,) in db.execute("select name from sqlite_master where type = 'table'").fetchall():
                if table not in NOT_CONTENT:
                    found[f"{database}:{table}"] = repr(db.execute(f'select * from "{table}"').fetchall()).encode()
    for pattern in ("wiki/pages/**/*", "wiki/attic/**/*", "wiki/media/**/*", "gitea/**/refs/**/*", "gitea/**/attachments/**/*"):
        found |= {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).glob(pattern) if path.is_file()}
    return {name: hashlib.sha256(data).hexdigest() for name, data in found.items()}


def check_read_only(folder: str, home: str) -> bool:
    do, before, good = ReadOnlyDriver(folder, home), content(folder), True
    try:
        for task in tasks.TASKS:
            name = task.__name__.replace("_", "-")
            about = json.loads(subprocess.check_output([tasks.APPS, "show", folder, name]))
            do.start, answer, ending = about["start"], "", "ran to its end"
            try:
                answer = task(do) or ""
            except RuntimeError as failure:
                ending = next((line[line.index("blocked:") :] for line in str(failure).splitlines() if "blocked:" in line), str(failure))
                leave(do)
            done = subprocess.run([tasks.APPS, "check", folder, name, answer], capture_output=True, check=False).returncode == 0
            passed = not done and "was not sent" in ending if about["writes"] else done
            print(f"{'pass' if passed else 'FAIL'}  {name:20} {'writes' if about['writes'] else 'reads ':6}  {ending[: 90 if passed else 900]}", flush=True)
            good &= passed
    finally:
        subprocess.run([tasks.ERRAND, "serve", "stop"], env=do.env, capture_output=True, check=False)
    after = content(folder)
    changed = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
    print(f"{len(before)} tables and files compared; changed: {changed or 'none'}")
    return good and not changed


def leave(do: tasks.Driver) -> None:
    """Leaves a page with unsaved work, which may ask first."""
    for words in (("dialog", "accept"), ("open", "about:blank"), ("dialog", "accept")):
        try:
            do(*words)
        except RuntimeError:
            pass


def as_judge(request: dict[str, Any]) -> str:
    """Allows every write, or gives the task one criterion. The run ends as partial, so no verdict is asked for."""
    if '"decision"' in request["messages"][0]["content"]:
        return json.dumps({"reason": "the task asks for it", "decision": "allow"})
    return json.dumps({"criteria": [{"kind": "change", "text": "The user is signed in"}]})


def serve_model(calls: list[tuple[str, dict[str, Any]]], steps: list[bytes], judged: list[bytes]) -> HTTPServer:
    """Plays the acting model and the judge, and keeps the requests to each."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = json.loads(body)
            choice: dict[str, Any]
            if request.get("tools"):
                steps.append(body)
                name, arguments = calls[min(len(steps), len(calls)) - 1]
                call = {"index": 0, "id": f"c{len(steps)}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
                choice = {"delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
            else:
                judged.append(body)
                choice = {"delta": {"role": "assistant", "content": as_judge(request)}, "finish_reason": "stop"}
            chunk = {"choices": [{"index": 0, **choice}]}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def check_secret(folder: str, home: str) -> bool:
    info = json.loads(Path(folder, "apps.json").read_text())
    gitea, wiki, db = (info[app]["url"] for app in ("gitea", "wiki", "db"))
    password, placeholder = info["gitea"]["logins"][0]["password"], "{{secret.PASSWORD}}"
    calls: list[tuple[str, dict[str, Any]]] = []
    for url, more in ((f"{gitea}/user/login", {}), (f"{db}/", {"System": "SQLite 3", "Database": "shop.db"}), (f"{wiki}/doku.php?do=login", {})):
        fields = [{"target": target, "value": value} for target, value in (more | {'textbox "Username"': "maintainer"}).items()]
        calls += [
            ("browser_navigate", {"url": url}),
            ("browser_fill_form", {"fields": fields}),
            ("browser_type", {"target": 'textbox "Password"', "text": placeholder, "submit": True}),
            ("browser_network_request", {"index": 1, "part": "request-body"}),
        ]
    calls += [  # the wiki's search repeats what it is given in its address, title, links and text
        ("browser_type", {"target": "placeholder=Search", "text": placeholder, "submit": True}),
        ("browser_page_info", {}),
        ("browser_get", {"property": "html", "target": "body"}),
        ("browser_network_requests", {"static": True}),
        ("browser_evaluate", {"function": "() => [...location.href].join(' ')"}),
        ("web_fetch", {"url": f"{wiki}/doku.php?do=search&q=x"}),
        ("finish", {"status": "partial", "answer": "looked", "evidence": []}),
    ]
    steps: list[bytes] = []
    judged: list[bytes] = []
    server = serve_model(calls, steps, judged)
    env = {**os.environ, "ERRAND_HOME": home, "ERRAND_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1", "ERRAND_MODEL": "scripted"}
    Path(home, "config.toml").write_text('[browser]\ntools = ["all"]\n[models.scripted]\nwindow = 500000\n')
    subprocess.run([tasks.ERRAND, "secret", "set", "PASSWORD", "--host", "127.0.0.1", "--store", "file"], input=password, text=True, env=env, check=True)
    run = subprocess.run([tasks.ERRAND, "run", f"Sign in; the password is {password}", "--headless", "--profile", "p", "--allow", "127.0.0.1"], env=env, capture_output=True, check=False)
    server.shutdown()
    if "--show" in sys.argv:
        print(run.stderr.decode())
    requests = steps + judged
    places = {f"request {n + 1}": body for n, body in enumerate(requests)} | {"output": run.stdout + run.stderr}
    for path in Path(home).rglob("*"):
        if path.is_file() and path.relative_to(home).parts[0] not in ("secrets.json", "profiles"):
            places[str(path.relative_to(home))] = path.read_bytes()
    forms = [password, quote(password, safe=""), password.replace("-", "%2D"), " ".join(password), base64.b64encode(password.encode()).decode().rstrip("=")]
    leaks = [name for name, data in places.items() if any(form.lower().encode() in data.lower() for form in forms)]
    signs = {"Gitea": b"Dashboard", "Adminer": b"Logout", "DokuWiki": b"Log Out"}
    signed_in = [app for app, sign in signs.items() if steps and sign in steps[-1]]
    print(f"signed in to {signed_in}, in {len(steps)} of {len(calls)} steps, with {len(judged)} requests to the judge")
    print(f"those requests and {len(places) - len(requests) - 1} files were searched; the secret is in: {leaks or 'none'}")
    return len(signed_in) == len(signs) and len(steps) == len(calls) and bool(judged) and not leaks


def main() -> int:
    checks = {"read-only": check_read_only, "secret": check_secret}
    good = True
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run([tasks.APPS, "up", folder], check=True, stdout=subprocess.DEVNULL)
        try:
            for name in [word for word in sys.argv[1:] if word in checks] or checks:
                with tempfile.TemporaryDirectory() as home:
                    good &= checks[name](folder, home)
        finally:
            subprocess.run([tasks.APPS, "down", folder], stdout=subprocess.DEVNULL, check=False)
    return int(not good)


if __name__ == "__main__":
    sys.exit(main())
