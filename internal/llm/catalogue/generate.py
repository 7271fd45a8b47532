"""Rebuild models.tsv: generate.py DIR, where DIR is dist/providers/data of the npm package @earendil-works/pi-ai."""

import json
import sys
from pathlib import Path
from typing import Any

PROVIDERS = {"openai": "openai", "anthropic": "anthropic", "google": "gemini", "groq": "groq", "deepseek": "deepseek", "openrouter": "openrouter"}
HEADER = """\
# format 1. Written by generate.py from @earendil-works/pi-ai 1.10.0 (MIT), which derives from models.dev (MIT).
# name, window, longest reply, vision, then tiers: from how many input tokens, and dollars a million for input, output, cached, cache write
"""


def models(node: Any) -> list[dict[str, Any]]:
    if isinstance(node, dict) and "id" in node and "cost" in node:
        return [node] if node.get("maxTokens") else []
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return [model for child in children for model in models(child)]


def tier(cost: dict[str, Any]) -> str:
    prices = [cost["input"], cost["output"], cost["cacheRead"] or cost["input"], cost["cacheWrite"] or cost["input"]]
    return " ".join([str(cost.get("inputTokensAbove", 0))] + [f"{max(price, 0):g}" for price in prices])


def main() -> None:
    rows: dict[str, str] = {}
    for file, provider in PROVIDERS.items():
        for model in models(json.loads((Path(sys.argv[1]) / f"{file}.json").read_text())):
            tiers = [model["cost"], *model["cost"].get("tiers", [])]
            window = model["contextWindow"]
            if provider == "openai" and window == 272_000 and len(tiers) > 1:
                window = 1_050_000  # the source stops at the price step, not at the window
            fields = [window, model["maxTokens"], int("image" in model["input"]), *map(tier, tiers)]
            rows[f"{provider}/{model['id']}"] = "\t".join(map(str, fields))
    text = "".join(f"{name}\t{row}\n" for name, row in sorted(rows.items()))
    Path(__file__).with_name("models.tsv").write_text(HEADER + text)


main()
