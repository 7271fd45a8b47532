#!/usr/bin/env python3
"""Does whole tasks with errand and with browser-use in turn, each with its own judge and an instant scripted model.

Usage: run.py [ROUNDS]     ERRAND names the binary. It needs Linux, and installs browser-use under ~/.cache/errand-bench.
A run counts only if the agent says that it is done, its judge agrees, and the site got exactly the right posts.
"""
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

sys.dont_write_bytecode = True
from script import TASKS, Task, World  # noqa: E402

PEER = "browser-use==0.13.14"
CACHE = pathlib.Path.home() / ".cache" / "errand-bench"
OFFLINE = {"ANONYMIZED_TELEMETRY": "false", "BROWSER_USE_CLOUD_SYNC": "false", "BROWSER_USE_VERSION_CHECK": "false"}
COUNT = "console.log(require('gpt-tokenizer/encoding/o200k_base').countTokens(require('fs').readFileSync(0, 'utf8')))"


@dataclass
class Sample:
    seconds: float
    megabytes: float  # the agent's own process at its largest, without the browser
    tokens: int
    requests: int
    pictures: int


def install() -> None:
    if not (CACHE / "browser-use").exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "browser-use"], check=True)
    subprocess.run([CACHE / "browser-use" / "bin" / "pip", "-q", "--disable-pip-version-check", "install", PEER], check=True)
    if not (CACHE / "node_modules" / "gpt-tokenizer").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", CACHE, "gpt-tokenizer@3"], check=True)


def command(agent: str, task: Task, url: str) -> list[str]:
    if agent == "errand":
        return [os.environ.get("ERRAND", "errand"), "run", task.text, "--url", url + task.path, "--headless", "--yes"]
    chromium = os.environ.get("ERRAND_BROWSER") or shutil.which("chromium") or sys.exit("Put chromium on the PATH, or set ERRAND_BROWSER.")
    peer = pathlib.Path(__file__).with_name("peer.py")
    return [str(CACHE / "browser-use" / "bin" / "python"), str(peer), f"{task.text} Go to {url}{task.path}", url + "/v1", chromium]


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Follows a process to its end."""
    peak = 0.0
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1]) / 1024
        time.sleep(0.01)
    return peak


def measure(agent: str, task: Task) -> Sample:
    world = World(task)
    server = world.serve()
    url = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, tempfile.TemporaryFile() as log:
        pathlib.Path(home, "config.toml").write_text('[models."scripted"]\nwindow = 200000\nvision = true\n')
        env = {**os.environ, **OFFLINE, "BROWSER_USE_CONFIG_DIR": home, "ERRAND_HOME": home, "ERRAND_JUDGE": "all",
               "ERRAND_BASE_URL": url + "/v1", "ERRAND_MODEL": "scripted"}
        began = time.perf_counter()
        process = subprocess.Popen(command(agent, task, url), env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        megabytes = peak_megabytes(process)
        seconds = time.perf_counter() - began
        server.shutdown()
        if process.returncode or world.posts != task.posts:
            log.seek(0)
            sys.exit(f"{agent} failed {task.name}; the site got {world.posts}\n{log.read().decode()[-3000:]}")
    tokens = subprocess.check_output(["node", "-e", COUNT], input="".join(world.texts).encode(), cwd=CACHE)
    return Sample(seconds, megabytes, int(tokens), len(world.texts), world.pictures)


def main() -> None:
    install()
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    print("| Task | | errand | browser-use | errand ÷ browser-use |\n|---|---|--:|--:|--:|")
    for task in TASKS:
        pairs = [(measure("errand", task), measure("browser-use", task)) for _ in range(rounds)]
        for figure in Sample.__annotations__:
            ours, theirs = (statistics.median(getattr(pair[side], figure) for pair in pairs) for side in (0, 1))
            digits = 2 if figure == "seconds" else 0
            print(f"| {task.name} | {figure} | {ours:,.{digits}f} | {theirs:,.{digits}f} | {ours / theirs:.2f} |", flush=True)


main()
