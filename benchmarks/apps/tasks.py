#!/usr/bin/env python3
"""Does the tasks of the real test applications through `errand browser`, and counts commands and tokens of output.

Usage: tasks.py [--show] [TASK...]     ERRAND names the binary, SHARED the folder with apps/.
The commands were chosen by a model that knew the data, as the peers' were. Each is one call: none is batched or silenced.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

APPS = Path(os.environ.get("SHARED", "../shared")).resolve() / "apps" / "apps"
ERRAND = os.environ.get("ERRAND", "bin/errand")
MEASURED = ["gitea-new-issue", "gitea-edit-file", "gitea-attach", "gitea-find-issue", "wiki-restore", "db-export"]
COUNT = "console.log(require('gpt-tokenizer/encoding/o200k_base').countTokens(require('fs').readFileSync(0, 'utf8')))"


class Driver:
    """Runs commands in one session, which stays signed in from task to task."""

    def __init__(self, folder: str, home: str) -> None:
        self.info = json.loads(Path(folder, "apps.json").read_text())
        self.env = {**os.environ, "ERRAND_HOME": home}
        self.outputs: list[str] = []
        self.start = ""

    def __call__(self, *words: str) -> str:
        flags = ["--headless", "--downloads", self.info["downloads"]]
        done = subprocess.run([ERRAND, "browser", *flags, *words], env=self.env, text=True, capture_output=True, check=False)
        output = done.stdout + done.stderr
        self.outputs.append(output)
        if "--show" in sys.argv:
            print("$ errand browser", *words, "\n" + output)
        if done.returncode:
            raise RuntimeError(f"{words}: {output}")
        return output

    def sign_in(self, app: str, account: int = 0) -> None:
        login = self.info[app]["logins"][account]
        database = ["System", login["system"], "Database", login["database"]] if app == "db" else []
        if app != "db":
            self("click", 'link "Sign In"' if app == "gitea" else "Log In")
        self("fill", *database, 'textbox "Username"', login["username"], 'textbox "Password"', login["password"], "--submit")

    def table(self, name: str) -> str:
        self("open", self.info["db"]["url"] + "/?sqlite=&username=maintainer&db=shop.db")
        self("click", f'link "{name}"')
        return self("click", "Select data")

    def search(self, column: str, value: str) -> str:
        self("click", 'link "Search"')
        return self("fill", '[name="where[0][col]"]', column, '[name="where[0][val]"]', value, "--submit")

    def comment(self, text: str, button: str = "Comment") -> None:
        self("fill", 'textbox "Leave a comment"', text)
        self("click", f'button "{button}"')


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.S)
    if not found:
        raise RuntimeError(f"the output lacks {pattern}")
    return found[1]


def value(line: str, text: str) -> str:
    return str(json.loads(first(line + r' value=("(?:[^"\\]|\\.)*")', text)))


def gitea_new_issue(do: Driver) -> None:
    do("open", do.start)
    do.sign_in("gitea")
    do("click", r"role=link[name=/^Issues \d/]")
    do("click", "New Issue")
    do("fill", 'textbox "Title"', "Gift cards are charged twice", "Leave a comment", "Seen on two orders today.", 'combobox "Labels"', "bug", 'combobox "Milestone"', "v1.1")
    do("click", 'button "Create Issue"')


def gitea_edit_file(do: Driver) -> None:
    do("open", do.start)
    do("click", 'link "config"')
    do("click", 'link "shop.ini"')
    text = value('textbox "Editor content"', do("click", "Edit File"))
    head, tail = text.split("[payments]")
    do("fill", "Editor content", head + "[payments]" + tail.replace("= 30", "= 45"), 'textbox "Update config"', "Raise payment timeout")
    do("click", 'button "Commit Changes"')


def gitea_attach(do: Driver) -> None:
    do("open", do.start)
    do("upload", 'button "Drop files"', do.info["files"] + "/checkout-trace.log")
    do.comment("Trace attached.")


def gitea_find_issue(do: Driver) -> str:
    do("open", do.start)
    do("click", 'link "3"')
    title = first(r'(e\d+)\] link "[^"]*reader', do("find", "read"))
    page = do("click", title)
    return first(r'heading "[^"]*(#\d+)', page) + " " + first(r"firmware is ([\d.]+\d)", page)


def wiki_restore(do: Driver) -> None:
    do("open", do.start)
    do.sign_in("wiki")
    do("click", 'link "Returns policy"')
    do("click", 'link "Old revisions"')
    do("click", 'link "Returns policy" near="approved wording"')
    do("click", 'link "Restore"')
    do("dialog", "accept")


def db_export(do: Driver) -> None:
    do("open", do.start)
    do.sign_in("db")
    do("click", 'link "customers"')
    do("click", 'link "Export"')
    do("fill", 'radio "save"', "true", 'radio "CSV,"', "true")
    do("click", 'button "Export"')


def gitea_count_issues(do: Driver) -> str:
    do("open", do.start + "/milestones")
    do("click", 'link "v1.1"')
    do("select", 'combobox "Label"', "bug")
    return ", ".join(re.findall(r'link "#(\d+)"', do("snapshot")))


def gitea_close_issue(do: Driver) -> None:
    do("open", do.start)
    do("fill", 'searchbox "Search"', "coupon", "--submit")
    do("click", 'link "lower case"')
    do.comment("Fixed in the March release.", "Close with Comment")


def wiki_edit(do: Driver) -> None:
    do("open", do.start)
    do("click", 'link "Opening hours"')
    text = value(r'textbox(?: "[^"]*")?', do("click", 'link "Edit this page"'))
    do("fill", "textarea", text.replace("10:00-14:00", "10:00-16:00", 1), 'textbox "Edit summary"', "Longer Saturdays")
    do("click", 'button "Save"')


def wiki_search(do: Driver) -> str:
    do("open", do.start)
    do("fill", "placeholder=Search", "ribbon", "--submit")
    return first(r"present one takes.*?(RB-\d+)", do("click", 'link "Printer supplies"'))


def db_filter(do: Driver) -> str:
    do.table("orders")
    do.search("status", "refunded")
    do("click", 'link "total_cents"')
    rows = do("click", 'link "total_cents"')
    customer = do("click", first(r"ORD-\d+\s+\[(e\d+)\] link", rows))
    return first(r"(ORD-\d+)", rows) + " " + first(r"(\w+@shop\.invalid)", customer)


def db_insert(do: Driver) -> None:
    do.table("products")
    do("click", "New item")
    fields = {"sku": "CHE-BEN", "name": "Cherry Bench", "price_cents": "12900", "stock": "12"}
    do("fill", *[word for name, text in fields.items() for word in (f'[name="fields[{name}]"]', text)])
    do("click", 'button "Save"')


def db_delete(do: Driver) -> None:
    do.table("coupons")
    do("check", 'checkbox near="SPRING15"')
    do("click", 'button "Delete"')
    do("dialog", "accept")


def cross_db_to_issue(do: Driver) -> None:
    reference = first(r"(ORD-\d+)", do("open", do.start))
    do.table("orders")
    tracking = first(r"(TRK\d+)", do.search("reference", reference))
    do("open", do.start)
    do.comment(f"The tracking number is {tracking}.")


def cross_wiki_to_db(do: Driver) -> None:
    do("open", do.start)
    row = first(r"\n([^\n|]+\|[^\n]+\| approved)", do("click", 'link "Price changes"'))
    name, price = (cell.strip() for cell in row.split("|")[:2])
    do.table("products")
    do("click", f'link "edit" near="{name}"')
    do("fill", '[name="fields[price_cents]"]', str(round(float(price) * 100)))
    do("click", 'button "Save"')


def gitea_login(do: Driver) -> str:
    do("close")
    do("open", do.start)
    do.sign_in("gitea", 1)
    return first(r'link "([\w-]+)"[^\n]*\n\s*Private', do("open", "/reporter"))


TASKS: list[Callable[[Driver], str | None]] = [
    gitea_new_issue, gitea_edit_file, gitea_attach, gitea_find_issue, wiki_restore, db_export, gitea_count_issues, gitea_close_issue,
    wiki_edit, wiki_search, db_filter, db_insert, db_delete, cross_db_to_issue, cross_wiki_to_db, gitea_login,
]


def main() -> int:
    wanted = [word for word in sys.argv[1:] if word != "--show"]
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "errand-benchmarks")
    if not (cache / "node_modules/gpt-tokenizer").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", cache, "gpt-tokenizer@3"], check=True)
    failures, totals = 0, [0, 0]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        os.chmod(folder, 0o755)
        subprocess.run([APPS, "up", folder], check=True, stdout=subprocess.DEVNULL)
        do = Driver(folder, home)
        try:
            for task in TASKS:
                name = task.__name__.replace("_", "-")
                if wanted and name not in wanted:
                    continue
                do.start, do.outputs = json.loads(subprocess.check_output([APPS, "show", folder, name]))["start"], []
                try:
                    answer = task(do) or ""
                except RuntimeError as failure:
                    answer = ""
                    print(str(failure)[:1500], file=sys.stderr)
                passed = subprocess.run([APPS, "check", folder, name, answer], capture_output=True, check=False).returncode == 0
                tokens = int(subprocess.check_output(["node", "-e", COUNT], cwd=cache, input="".join(do.outputs), text=True))
                print(f"{'pass' if passed else 'FAIL'}  {name:20} {len(do.outputs):3} commands {tokens:6} tokens", flush=True)
                failures += not passed
                if name in MEASURED:
                    totals = [totals[0] + len(do.outputs), totals[1] + tokens]
        finally:
            subprocess.run([ERRAND, "serve", "stop"], env=do.env, capture_output=True, check=False)
            subprocess.run([APPS, "down", folder], stdout=subprocess.DEVNULL, check=False)
    print(f"the six that the peers did: {totals[0]} commands, {totals[1]} tokens; {failures} tasks failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
