"""What the scripted model does for each task of the test applications, and the other values and data that replays get.

The calls were chosen by a model that knew the data. Some go astray on purpose, so that the recorder has dead ends to drop.
"""
import base64
import json
import sqlite3
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Call = tuple[str, dict[str, Any]]
Info = dict[str, Any]


@dataclass
class Script:
    calls: list[Call]
    # Recorded default -> another value. The checks get the same replacements, and those of `checks` too.
    other: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)


def click(target: str) -> Call:
    return "browser_click", {"target": target}


def go(url: str) -> Call:
    return "browser_navigate", {"url": url}


def fill(*pairs: str) -> Call:
    return "browser_fill_form", {"fields": [{"target": t, "value": v} for t, v in zip(pairs[::2], pairs[1::2], strict=True)]}


def enter(target: str, text: str) -> Call:
    return "browser_type", {"target": target, "text": text, "submit": True}


def select(target: str, value: str) -> Call:
    return "browser_select_option", {"target": target, "values": [value]}


def done(answer: str, *evidence: str) -> Call:
    return "finish", {"status": "done", "answer": answer, "evidence": evidence}


ACCEPT: Call = ("browser_handle_dialog", {"accept": True})
BACK: Call = ("browser_navigate_back", {})
INI = "[server]\nworkers = 4\ntimeout_seconds = 30\n\n[payments]\ncurrency = EUR\ntimeout_seconds = 45\nretries = 2\n\n[search]\npage_size = 24\n"


def scripts(info: Info, folder: Path) -> dict[str, Script]:
    def sign_in(app: str, account: int = 0) -> list[Call]:
        login = info[app]["logins"][account]
        more = ["System", login["system"], "Database", login["database"]] if app == "db" else []
        way = {"gitea": [click('link "Sign In"')], "wiki": [click('link "Log In"')], "db": []}[app]
        button = {"gitea": "Sign In", "wiki": "Log In", "db": "Login"}[app]
        return [*way, fill(*more, 'textbox "Username"', login["username"], 'textbox "Password"', login["password"]), click(f'button "{button}"')]

    def table(name: str) -> list[Call]:
        return [*sign_in("db"), click(f'#tables a[href$="select={name}"]')]

    def search(column: str, value: str) -> list[Call]:
        return [click('link "Search"'), fill('[name="where[0][col]"]', column, '[name="where[0][val]"]', value), click('button "Select"')]

    def comment(text: str, button: str = "Comment") -> list[Call]:
        return [fill('textbox "Leave a comment"', text), click(f'button "{button}"')]

    hours = (folder / "wiki/pages/store/hours.txt").read_text().replace("10:00-14:00", "10:00-16:00", 1)
    issues, database = info["gitea"]["url"] + "/maintainer/storefront/issues", info["db"]["url"] + "/"
    return {
        "gitea-login": Script(
            [*sign_in("gitea", 1), go(info["gitea"]["url"] + "/reporter"), done("Its private repository is field-notes-q3.", "field-notes-q3")],
            checks={"field-notes-q3": "field-notes-q4"}),
        "gitea-new-issue": Script(
            [*sign_in("gitea"), click('link "Releases"'), BACK, click(r"role=link[name=/^Issues \d/]"), click('link "New Issue"'),
             fill('textbox "Title"', "Gift cards are charged twice", 'textbox "Leave a comment"', "Seen on two orders today."),
             select('combobox "Labels"', "bug"), select('combobox "Milestone"', "v1.1"), click('button "Create Issue"'),
             done("Opened issue #66.", "Gift cards are charged twice")],
            {"Gift cards are charged twice": "Vouchers expire a day early", "Seen on two orders today.": "Three customers wrote in.", "bug": "docs", "v1.1": "v2.0"}),
        "gitea-find-issue": Script(
            [click('link "3"'), click('link "Handheld reader"'), done("It is issue #5, and it mentions firmware 3.18.2.", "Its firmware is 3.18.2.")],
            checks={r"3\\.18\\.2": r"4\\.0\\.11"}),
        "gitea-count-issues": Script(
            [click(r"role=link[name=/^Issues \d/]"), click('link "Milestones"'), click('link "v1.1"'), select('combobox "Label"', "bug"),
             done("#5, #13, #25, #33, #45 and #53", "#53")],
            {"v1.1": "v1.0"}),
        "gitea-close-issue": Script(
            [*sign_in("gitea"), enter('searchbox "Search"', "coupon"), click('link "lower case"'), *comment("Fixed in the March release.", "Close with Comment"),
             done("Closed #23.", "Fixed in the March release.", "closed this issue")],
            {"Fixed in the March release.": "Mended in April."}),
        "gitea-edit-file": Script(
            [*sign_in("gitea"), click('link "config"'), click('link "shop.ini"'), click('link "Edit File"'),
             fill('textbox "Editor content" >> nth=0', INI, "[name=commit_summary]", "Raise payment timeout"), click('button "Commit Changes"'),
             done("Committed.", "Raise payment timeout")],
            {"45": "75", "Raise payment timeout": "Wait longer for payments"}),
        "gitea-attach": Script(
            [*sign_in("gitea"), ("browser_file_upload", {"target": 'button "Drop files"', "paths": [info["files"] + "/checkout-trace.log"]}), *comment("Trace attached."),
             done("Added.", "Trace attached.", "checkout-trace.log")],
            {"Trace attached.": "Here is the list.", info["files"] + "/checkout-trace.log": "{files}/packing-list.pdf"}, {'"checkout-trace.log", 72': '"packing-list.pdf", 60'}),
        "wiki-edit": Script(
            [*sign_in("wiki"), click('link "Opening hours"'), click('link "Edit this page"'), fill("textarea", hours, 'textbox "Edit summary"', "Longer Saturdays"),
             click('button "Save"'), done("Updated.", "Saturday | 10:00-16:00")],
            {"16:00": "17:30", "Longer Saturdays": "Open late"}),
        "wiki-restore": Script(
            [*sign_in("wiki"), click('link "Shipping rates"'), BACK, click('link "Returns policy"'), click('link "Old revisions"'),
             click('link "Returns policy" near="approved wording"'), click('link "Restore"'), ACCEPT, done("Restored.", "old revision restored")],
            {"approved wording": "shorter window"}, {"within 30 days": "within 7 days"}),
        "wiki-search": Script(
            [click('link "No such link"'), enter("placeholder=Search", "ribbon"), click('link "Printer supplies"'), done("It takes ribbon RB-4471.", "The present one takes ribbon RB-4471.")],
            {"ribbon": "ribbon"}, {"RB-4471": "RX-90"}),
        "db-filter": Script(
            [*table("orders"), *search("status", "refunded"), click('link "total_cents"'), click('link "total_cents"'), click("#table tbody tr:first-child td:nth-child(4) a"),
             done("The largest is ORD-5115, and the customer's address is c036@shop.invalid.", "ORD-5115", "c036@shop.invalid")],
            {"refunded": "cancelled"}),
        "db-insert": Script(
            [*table("products"), click('link "New item"'),
             fill(*[word for name, text in {"sku": "CHE-BEN", "name": "Cherry Bench", "price_cents": "12900", "stock": "12"}.items() for word in (f'[name="fields[{name}]"]', text)]),
             click('button "Save"'), done("Added.", "Item 49 has been inserted.")],
            {"CHE-BEN": "ELM-DES", "Cherry Bench": "Elm Desk", "12900": "31050", "12": "7"}),
        "db-delete": Script(
            [*table("coupons"), click('checkbox near="SPRING15"'), click('button "Delete"'), ACCEPT, done("Deleted.", "1 item has been affected.")],
            {"SPRING15": "STAFF30"}, {"1,3,4,5,6,7,8": "1,2,3,4,6,7,8"}),
        "db-export": Script(
            [*table("customers"), click(r"role=link[name=/^Export \(/]"), fill("[name=output]", "save", "[name=format]", "CSV,"), click('button "Export"'),
             done("Saved.", "customers.csv")]),
        "cross-db-to-issue": Script(
            [*sign_in("gitea"), go(database), *table("orders"), *search("reference", "ORD-5178"), go(issues + "/38"), *comment("The tracking number is TRK741762."),
             done("Posted.", "The tracking number is TRK741762.")],
            checks={"TRK741762": "TRK309458"}),
        "cross-wiki-to-db": Script(
            [click('link "Price changes"'), go(database), *table("products"), click('link "edit" near="Walnut Lamp"'), fill('[name="fields[price_cents]"]', "7250"),
             click('button "Save"'), done("Applied.", "Item has been updated.")],
            checks={'["Oak Lamp", 5400], ["Walnut Lamp", 7250]': '["Oak Lamp", 6400], ["Walnut Lamp", 3000]'}),
    }


def change_data(info: Info, folder: Path) -> dict[str, list[dict[str, Any]]]:
    """Alters what the tasks read, so that a repeated answer would be wrong. Returns the checks that can't be had by replacing text."""
    def rewrite(page: str, *pairs: str) -> None:
        path = folder / "wiki/pages" / page
        text = path.read_text()
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            text = text.replace(old, new)
        path.write_text(text)

    def patch(path: str, body: dict[str, str], account: int = 0) -> None:
        login = info["gitea"]["logins"][account]
        headers = {"Content-Type": "application/json", "Authorization": "Basic " + base64.b64encode(f"{login['username']}:{login['password']}".encode()).decode()}
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            urllib.request.Request(info["gitea"]["url"] + "/api/v1/repos/" + path, json.dumps(body).encode(), headers, method="PATCH")).close()

    rewrite("ops/supplies/printers.txt", "RB-4471", "RX-90")
    rewrite("store/prices.txt", "64.00 | rejected", "64.00 | approved", "72.50 | approved", "72.50 | rejected")
    patch("maintainer/storefront/issues/5", {"body": "The barcode scanner in bay 4 drops the last digit. Its firmware is 4.0.11."})
    patch("maintainer/storefront/issues/38", {"body": "This is about order ORD-5002. What is its tracking number?"})
    patch("reporter/field-notes-q3", {"name": "field-notes-q4"}, 1)
    with sqlite3.connect(next(folder.rglob("shop.db"))) as shop:
        largest = shop.execute("SELECT reference, email FROM orders JOIN customers c ON c.id = customer_id WHERE status = 'cancelled' ORDER BY total_cents DESC").fetchone()
    bugs = [n for n in range(1, 65) if n % 4 == 0 and n % 6 and n % 5 % 3 == 0]
    return {
        "db-filter": [{"what": "the largest cancelled order", "answer": True, "matches": list(largest)}],
        "gitea-count-issues": [{"what": "the open bugs of v1.0", "answer": True, "matches": [rf"\b{n}\b" for n in bugs], "lacks": [rf"\b{n}\b" for n in range(1, 67) if n not in bugs]}],
    }
