"""Plays MiniWoB++ through errand's tools with scripted policies. See README.md."""

import argparse
import functools
import http.server
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import threading
import zipfile

from policies import POLICIES
from tools import Page, Server, Stuck

VERSION = "1.1.0"

# The clock goes with the time limit, and the score board with it: a policy must not see its reward.
START = """() => {
  Math.seedrandom('%d');
  core.EPISODE_MAX_TIME = 3600000;
  core.countdownTimer = () => {};
  core.startEpisodeReal();
  for (const id of ['reward-display', 'click-canvas']) document.getElementById(id)?.style.setProperty('display', 'none');
}"""
REWARD = "() => 'reward=' + (WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : 0)"


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def fetch_pages() -> pathlib.Path:
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"), f"errand-miniwob-{VERSION}")
    pages = cache / "miniwob" / "html"
    if not pages.is_dir():
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", cache, f"miniwob=={VERSION}"], check=True)
        with zipfile.ZipFile(next(cache.glob("*.whl"))) as wheel:
            wheel.extractall(cache)
    return pages


def play(server: Server, site: str, task: str, seed: int) -> tuple[Page, str]:
    """Plays one episode, and says what went wrong, if anything did."""
    server.call("navigate", url=f"{site}/miniwob/{task}.html")
    server.call("evaluate", function=START % seed)
    page = Page(server)
    try:
        POLICIES[task](page)
    except (Stuck, LookupError, ValueError, StopIteration) as error:
        return page, repr(error)
    reward = re.search(r"reward=(-?[\d.]+)", server.call("evaluate", function=REWARD))
    return page, "" if reward and float(reward[1]) == 1 else reward[0] if reward else "no reward could be read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="all by default")
    parser.add_argument("--seeds", type=int, default=5, help="episodes of each task")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print the calls of each lost episode")
    options = parser.parse_args()
    if unknown := set(options.tasks) - set(POLICIES):
        parser.error(f"no policy for {', '.join(sorted(unknown))}")
    tasks = options.tasks or sorted(POLICIES)

    files = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=str(fetch_pages())))
    threading.Thread(target=files.serve_forever, daemon=True).start()
    wins = []
    with tempfile.TemporaryDirectory() as home:
        server = Server(os.environ.get("ERRAND", "errand"), home)
        for task in tasks:
            seeds = range(options.first_seed, options.first_seed + options.seeds)
            episodes = [play(server, f"http://127.0.0.1:{files.server_port}", task, seed) for seed in seeds]
            wins.append(sum(not problem for _, problem in episodes))
            print(f"{task:26} {wins[-1]}/{options.seeds}  {sum(page.actions for page, _ in episodes) / options.seeds:.1f} actions", flush=True)
            for seed, (page, problem) in zip(seeds, episodes, strict=True):
                if problem:
                    print(f"  seed {seed}: {problem}", *(page.transcript if options.verbose else []), sep="\n", flush=True)
        server.close()
    print(f"{wins.count(options.seeds)} of {len(tasks)} task types won on every seed; {sum(wins)} of {len(tasks) * options.seeds} episodes")
    return int(sum(wins) < len(tasks) * options.seeds)


if __name__ == "__main__":
    sys.exit(main())
