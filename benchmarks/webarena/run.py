#!/usr/bin/env python3
"""Scores errand on WebArena-Infinity: single-page apps, with tasks and verifiers that others wrote.

    benchmarks/webarena/run.py CHECKOUT --apps gmail --per-app 2 -- --model anthropic/claude-sonnet-5-5

CHECKOUT is a clone of github.com/web-arena-x/webarena-infinity. Its apps and verifiers are Python that runs in this process,
and the verifiers need the package `requests`. What follows `--` goes to `errand run`.
"""
import argparse
import contextlib
import functools
import http.server
import importlib.util
import json
import os
import pathlib
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import types
from collections.abc import Iterator
from dataclasses import asdict, dataclass

sys.dont_write_bytecode = True  # the checkout stays as it is


@dataclass
class Task:
    app: pathlib.Path
    id: str
    instruction: str
    verifier: str


@dataclass
class Score:
    app: str
    task: str
    passed: bool
    verifier_said: str
    status: str
    verified: bool
    steps: int
    input_tokens: int
    cost_usd: float
    seconds: float
    trace: str


def load(path: pathlib.Path) -> types.ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def draw(app: pathlib.Path, count: int | None, seed: int) -> list[Task]:
    """The tasks of an app, or a sample that depends only on the seed and the app's name."""
    listed = json.loads((app / "real-tasks.json").read_text(encoding="utf-8"))
    if count is not None:
        listed = random.Random(f"{seed} {app.name}").sample(listed, min(count, len(listed)))
    return [Task(app, task["id"], task["instruction"], task["verify"]) for task in listed]


@contextlib.contextmanager
def serving(app: pathlib.Path) -> Iterator[str]:
    """Serves a fresh copy of the app on loopback. Its own server would listen on every interface."""
    handler = load(app / "server.py").AppHandler
    handler.log_message = lambda *_: None
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=str(app)))
    server.daemon_threads = True
    server.block_on_close = False  # an app keeps an event stream open
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def attempt(task: Task, home: pathlib.Path, flags: list[str]) -> Score:
    with serving(task.app) as url:
        command = [os.environ.get("ERRAND", "errand"), "run", "--url", url, "--only", url, "--headless", "--yes", "--json", *flags]
        ran = subprocess.run([*command, "--", task.instruction], env={**os.environ, "ERRAND_HOME": str(home)},
                             stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if not ran.stdout or ran.returncode == 2:
            sys.exit(f"errand could not run {task.app.name} {task.id}:\n{ran.stderr}")
        try:
            passed, said = load(task.app / task.verifier).verify(url)
        except ImportError as missing:
            sys.exit(f"The verifier needs a package: pip install {missing.name}")
        except Exception as fault:  # a verifier may trip over a state that it did not expect
            passed, said = False, f"the verifier failed: {fault!r}"
    result = json.loads(ran.stdout)
    usage = result["usage"]
    tokens = usage["input_tokens"] + usage["cached_tokens"] + usage["cache_write_tokens"]
    return Score(task.app.name, task.id, bool(passed), said, result["status"], result.get("verified", False), result["steps"],
                 tokens, usage["cost_usd"], result["duration_ms"] / 1000, result["trace"])


def summary(scores: list[Score]) -> str:
    passed = sum(score.passed for score in scores)
    false_done = sum(score.status == "done" and not score.passed for score in scores)
    unclaimed = sum(score.status != "done" and score.passed for score in scores)
    return (f"{passed} of {len(scores)} passed; {false_done} falsely done; {unclaimed} passed without done; "
            f"{sum(score.steps for score in scores)} steps; {sum(score.input_tokens for score in scores)} input tokens; "
            f"${sum(score.cost_usd for score in scores):.2f}")


def main() -> None:
    own, flags = sys.argv[1:], []
    if "--" in own:
        own, flags = own[:own.index("--")], own[own.index("--") + 1:]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=pathlib.Path)
    parser.add_argument("--apps", required=True, help="names under apps/, parted by commas")
    parser.add_argument("--per-app", type=int, metavar="N", help="draw N tasks of each app (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--part", default="1/1", metavar="K/N", help="run only every Nth task, from the Kth")
    parser.add_argument("--config", type=pathlib.Path, help="a config.toml for errand, if the environment doesn't name the model")
    parser.add_argument("--out", type=pathlib.Path, help="the folder for scores.jsonl and the traces (default: a new one)")
    options = parser.parse_args(own)

    apps = [options.checkout / "apps" / name for name in options.apps.split(",")]
    for app in apps:
        if not (app / "real-tasks.json").is_file():
            parser.error(f"{app} has no real-tasks.json: give the top of a checkout, and the names of its apps")
    first, step = (int(number) for number in options.part.split("/"))
    tasks = [task for app in apps for task in draw(app, options.per_app, options.seed)][first - 1::step]
    home = (options.out or pathlib.Path(tempfile.mkdtemp(prefix="webarena-"))).resolve()
    home.mkdir(parents=True, exist_ok=True)
    if options.config:
        shutil.copy(options.config, home / "config.toml")

    scores = []
    for task in tasks:
        score = attempt(task, home, flags)
        scores.append(score)
        with (home / "scores.jsonl").open("a", encoding="utf-8") as out:
            print(json.dumps(asdict(score), ensure_ascii=False), file=out)
        print(f"{'pass' if score.passed else 'FAIL'} {score.app} {score.task}: {score.status}, {score.steps} steps, {score.input_tokens} tokens", flush=True)
    print(f"{summary(scores)}\nScores and traces are in {home}")


if __name__ == "__main__":
    main()
