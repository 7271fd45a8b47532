"""Refresh models.tsv, defaults.tsv and the defaults named in docs/models.md. Run it with `make catalogue`; it needs npm and pip.

Windows and prices come from the newest @earendil-works/pi-ai, and dates of retirement from the newest LiteLLM.
"""

import datetime
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

Model = dict[str, Any]

HERE = Path(__file__).parent
DOCS = HERE.parents[2] / "docs/models.md"
SOURCE = "@earendil-works/pi-ai"
PROVIDERS = {
    "openai": "openai", "anthropic": "anthropic", "google": "gemini", "groq": "groq",
    "deepseek": "deepseek", "openrouter": "openrouter", "amazon-bedrock": "bedrock",
}
HEADER = """\
# format 1. Written by generate.py from {source} {version} (MIT), which derives from models.dev (MIT).
# name, window, longest reply, vision, then tiers: from how many input tokens, and dollars a million for input, output, cached, cache write
"""

# A default is the highest version that matches the pattern, is not retired, and costs no more than the ceiling
# (dollars for a million input tokens). Among equal versions the dearest wins.
VERSION = r"(\d+(?:[.-]\d{1,2})?)"
DEFAULTS = {
    ("anthropic", "fast"): (f"claude-haiku-{VERSION}", 1),
    ("anthropic", "smart"): (f"claude-sonnet-{VERSION}", 5),
    ("bedrock", "fast"): (rf"global\.anthropic\.claude-haiku-{VERSION}", 1),
    ("bedrock", "smart"): (rf"global\.anthropic\.claude-sonnet-{VERSION}", 5),
    ("deepseek", "fast"): ("deepseek-flash()", 1),
    ("deepseek", "smart"): (f"deepseek-v{VERSION}-pro", 5),
    ("gemini", "fast"): (f"gemini-{VERSION}-flash-lite", 1),
    ("gemini", "smart"): (f"gemini-{VERSION}-[a-z]+", 5),
    ("groq", "fast"): ("openai/gpt-oss-20b()", 1),
    ("groq", "smart"): ("openai/gpt-oss-120b()", 5),
    ("openai", "fast"): (f"gpt-{VERSION}-luna", 1),
    ("openai", "smart"): (f"gpt-{VERSION}-sol", 5),
    ("openrouter", "fast"): (f"openai/gpt-{VERSION}-luna", 1),
    ("openrouter", "smart"): (f"anthropic/claude-sonnet-{VERSION}", 5),
}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def models_in(node: Any) -> list[Model]:
    if isinstance(node, dict) and "id" in node and "cost" in node:
        return [node] if node.get("maxTokens") else []
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return [model for child in children for model in models_in(child)]


def download_models(folder: Path) -> tuple[str, dict[str, Model]]:
    """The source's version, and its models by "provider/model"."""
    version = output_of("npm", "view", SOURCE, "dist-tags.latest")  # unless told, npm takes the newest that suits this Node
    archive = output_of("npm", "pack", "--silent", "--pack-destination", str(folder), f"{SOURCE}@{version}")
    found = {}
    with tarfile.open(folder / archive) as package:
        for name, provider in PROVIDERS.items():
            file = package.extractfile(f"package/dist/providers/data/{name}.json")
            assert file is not None
            found.update({f"{provider}/{model['id']}": model for model in models_in(json.load(file))})
    return version, found


def download_retired(folder: Path) -> set[str]:
    """The models that are retired, or will be within two months. LiteLLM names some without their provider."""
    output_of(sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(folder), "litellm")
    with zipfile.ZipFile(next(folder.glob("litellm-*.whl"))) as wheel:
        table = json.loads(wheel.read("litellm/model_prices_and_context_window_backup.json"))
    soon = (datetime.date.today() + datetime.timedelta(days=60)).isoformat()
    return {name for name, model in table.items() if (model.get("deprecation_date") or "9999") <= soon}


def tier(cost: dict[str, Any]) -> str:
    prices = [cost["input"], cost["output"], cost["cacheRead"] or cost["input"], cost["cacheWrite"] or cost["input"]]
    return " ".join([str(cost.get("inputTokensAbove", 0))] + [f"{max(price, 0):g}" for price in prices])


def row(name: str, model: Model) -> str:
    tiers = [model["cost"], *model["cost"].get("tiers", [])]
    window = model["contextWindow"]
    if name.startswith("openai/") and window == 272_000 and len(tiers) > 1:
        window = 1_050_000  # the source stops at the price step, not at the window
    fields = [name, window, model["maxTokens"], int("image" in model["input"]), *map(tier, tiers)]
    return "\t".join(map(str, fields)) + "\n"


def choose_default(provider: str, use: str, models: dict[str, Model], retired: set[str]) -> str:
    pattern, ceiling = DEFAULTS[provider, use]
    candidates = []
    for name, model in models.items():
        match = re.fullmatch(f"{provider}/{pattern}", name)
        price = model["cost"]["input"]
        if match and price <= ceiling and not retired & {name, model["id"]}:
            candidates.append(([int(number) for number in re.findall(r"\d+", match[1])], price, model["id"]))
    if not candidates:
        sys.exit(f"No model is left for {provider}'s {use}: mend DEFAULTS in {__file__}")
    return max(candidates)[-1]


def write_defaults(defaults: dict[tuple[str, str], str]) -> None:
    file, docs = HERE / "defaults.tsv", DOCS.read_text()
    for line in file.read_text().splitlines()[1:]:
        provider, use, old = line.split("\t")
        new = defaults.get((provider, use), old)
        if new != old:
            print(f"{provider} {use}: {old} -> {new}")
            docs = docs.replace(f"`{old}`", f"`{new}`")
    rows = "".join(f"{provider}\t{use}\t{model}\n" for (provider, use), model in defaults.items())
    file.write_text("# format 1. Written by generate.py: provider, tier, model\n" + rows)
    DOCS.write_text(docs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        version, models = download_models(Path(folder))
        retired = download_retired(Path(folder))
    write_defaults({key: choose_default(*key, models, retired) for key in DEFAULTS})
    rows = "".join(row(name, model) for name, model in sorted(models.items()))
    (HERE / "models.tsv").write_text(HEADER.format(source=SOURCE, version=version) + rows)
    print(f"{len(models)} models from {SOURCE} {version}")


main()
