#!/usr/bin/env python3
"""Times replays on the real test applications beside the same steps in a Playwright script, whole process against whole process.

Usage: speed.py [--rounds N] [--apps DIR] [--also BINARY] [TASK...]     ERRAND names the binary, SHARED the folder with apps/.
The procedures in procedures/ are recordings of apps.py, with all their expectations. Both sides start the same Chromium with a new profile.
They take turns within each round, and a first round warms the caches and is not counted.
"""
import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from apps import ERRAND, fresh_apps
from scripts import Info

HERE = Path(__file__).parent
APP_OF_TASK = {"wiki-search": "wiki", "db-filter": "db", "db-insert": "db", "gitea-new-issue": "gitea"}


def playwright_environment() -> dict[str, str]:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "errand-benchmarks")
    if not (cache / "node_modules/playwright-core").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", cache, "playwright-core"], check=True)
    chromium = shutil.which("chromium") or ""
    return {"NODE_PATH": str(cache / "node_modules"), "CHROMIUM": chromium, "ERRAND_BROWSER": chromium}


def command(side: str, task: str, folder: Path, info: Info) -> list[str]:
    sku = uuid.uuid4().hex[:8]
    if side == "Playwright":
        return ["node", str(HERE / "playwright.cjs"), str(folder), task, sku]
    values = ["--var", f"site={info[APP_OF_TASK[task]]['url']}", *(["--var", f"sku={sku}"] if task == "db-insert" else [])]
    return [side, "replay", str(HERE / "procedures" / f"{task}.yaml"), *values, "--headless", "--no-model", "--allow", "127.0.0.1"]


def seconds(words: list[str]) -> float:
    began = time.monotonic()
    ran = subprocess.run(words, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{ran.stderr}")
    return time.monotonic() - began


def measure(task: str, sides: list[str], rounds: int, folder: Path, info: Info) -> None:
    times: dict[str, list[float]] = {side: [] for side in sides}
    for turn in range(rounds + 1):
        for side in sides if turn % 2 else reversed(sides):
            times[side].append(seconds(command(side, task, folder, info)))
    theirs = statistics.median(times["Playwright"][1:])
    for side in sides[:-1]:
        ours = statistics.median(times[side][1:])
        print(f"{task:16} {Path(side).name:10} {ours:5.2f} s   Playwright {theirs:5.2f} s   ratio {ours / theirs:.2f}   load {os.getloadavg()[0]:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--apps", type=Path, help="use the applications that are running in this folder")
    parser.add_argument("--also", action="append", default=[], help="time another build of errand in the same rounds")
    parser.add_argument("tasks", nargs="*", default=list(APP_OF_TASK))
    args = parser.parse_args()
    apps = contextlib.nullcontext((args.apps, json.loads((args.apps / "apps.json").read_text()))) if args.apps else fresh_apps()
    with tempfile.TemporaryDirectory() as home, apps as (folder, info):
        os.environ.update(playwright_environment(), ERRAND_HOME=home, ERRAND_VAR_PASSWORD=info["gitea"]["logins"][0]["password"])
        for task in args.tasks:
            measure(task, [ERRAND, *args.also, "Playwright"], args.rounds, folder, info)


if __name__ == "__main__":
    main()
