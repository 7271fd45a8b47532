#!/usr/bin/env python3
"""Times `errand fetch` beside Readability on Node, and on pages ten times as large.

usage: benchmarks/reading/speed.py [peer|scaling]

It builds errand, unless ERRAND names a binary. `peer` installs Readability and jsdom with npm into a temporary
folder, and reads the news pages of the reading benchmark (SHARED, default ../shared). The exit status is 1 if a target is missed.
"""
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
RUNS = 3
PEER = """
const { JSDOM, VirtualConsole } = require("jsdom");
const { Readability } = require("@mozilla/readability");
const dom = new JSDOM(require("fs").readFileSync(process.argv[2]), { virtualConsole: new VirtualConsole() });
console.log(new Readability(dom.window.document).parse().textContent);
"""
WORDS = "The board met on Tuesday to discuss the new pier, and agreed that work should begin before the winter storms."


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: list[str]) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def side_by_side(first: list[str], second: list[str]) -> tuple[Cost, Cost]:
    """Alternates the two, and takes the least that each needed: other load only ever adds."""
    runs = [(run(first), run(second)) for _ in range(RUNS)]
    a, b = (Cost(min(r[side].seconds for r in runs), min(r[side].megabytes for r in runs)) for side in (0, 1))
    return a, b


def peer(errand: str, work: Path) -> bool:
    news = Path(os.environ.get("SHARED", ROOT.parent / "shared")) / "reading/pages/news"
    pages = sorted(news.glob("*.html.gz"), key=lambda path: path.stat().st_size)
    if not pages:
        sys.exit(f"there are no pages in {news}: set SHARED")
    subprocess.run(["npm", "install", "--silent", "--prefix", str(work), "@mozilla/readability@0.6.0", "jsdom@26"], check=True)
    (work / "peer.cjs").write_text(PEER)
    page, ratios = work / "page.html", []
    print(f"{'page KB':>8}{'errand ms':>11}{'Node ms':>9}{'ratio':>7}")
    for tenth in range(1, 10, 2):
        page.write_bytes(gzip.decompress(pages[len(pages) * tenth // 10].read_bytes()))
        ours, theirs = side_by_side([errand, "fetch", "--format", "text", str(page)], ["node", str(work / "peer.cjs"), str(page)])
        ratios.append(ours.seconds / theirs.seconds)
        print(f"{page.stat().st_size // 1000:>8}{ours.seconds * 1000:>11.0f}{theirs.seconds * 1000:>9.0f}{ratios[-1]:>7.3f}")
    print(f"median ratio {statistics.median(ratios):.3f} (target: at most 0.1)\n")
    return statistics.median(ratios) <= 0.1


def repeated(start: str, part: str, end: str = "") -> Callable[[int], str]:
    return lambda size: start + "".join(part.replace("#", str(i)) for i in range(size // len(part))) + end


MENU = "<nav>" + "".join(f'<a class="item-{c}{d}" href="/{c}">{c}</a>' for c in "abcdef" for d in "abcdef") + "</nav>"
SHAPES: dict[str, Callable[[int], str]] = {
    "article.html": repeated(MENU + "<article>", f'<h2>Part #</h2><p>{WORDS} <a href="/#">More</a> <b>{WORDS}</b></p>'),
    "listing.html": repeated(MENU + "<main><ul>", '<li class="card"><h3><a href="/#">Rope #</a></h3><span class="price">$#</span></li>'),
    "table.html": repeated(MENU + "<table>", '<tr><th rowspan=2>#<td><a href="/#">a</a><td>b<tr><td colspan=2>c'),
    "one-pre.html": repeated(MENU + "<pre>", '<span class="line">x = #</span>'),
    "one-paragraph.html": repeated(MENU + "<p>", 'see <a href="/#">link #</a> &amp; '),
    "unclosed.html": repeated(MENU, f"<div><font>{WORDS} #"),
    "rows.csv": repeated("id,text\n", f'#,"{WORDS}"\n'),
    "items.json": repeated("[", json.dumps({"id": "#", "text": WORDS}) + ",", "{}]"),
}


def scaling(errand: str, work: Path) -> bool:
    print(f"{'500 KB, then 5 MB':<20}{'ms':>6}{'ms':>7}{'ratio':>7}{'MB':>6}{'MB':>6}{'ratio':>7}")
    worst = 0.0
    for name, make in SHAPES.items():
        small, large = work / f"small-{name}", work / f"large-{name}"
        small.write_text(make(500_000))
        large.write_text(make(5_000_000))
        a, b = side_by_side([errand, "fetch", str(small)], [errand, "fetch", str(large)])
        slower, larger = b.seconds / a.seconds, b.megabytes / a.megabytes
        worst = max(worst, slower, larger)
        print(f"{name:<20}{a.seconds * 1000:>6.0f}{b.seconds * 1000:>7.0f}{slower:>7.1f}{a.megabytes:>6.0f}{b.megabytes:>6.0f}{larger:>7.1f}")
    print(f"worst ratio {worst:.1f} (target: at most 12)")
    return worst <= 12


def main() -> int:
    parts = [part for part in (peer, scaling) if sys.argv[1:] in ([], [part.__name__])]
    if not parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        errand = os.environ.get("ERRAND") or f"{work}/errand"
        if not os.environ.get("ERRAND"):
            subprocess.run(["go", "build", "-o", errand, "./cmd/errand"], cwd=ROOT, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        return 0 if all([part(errand, Path(work)) for part in parts]) else 1


if __name__ == "__main__":
    sys.exit(main())
