"""Runs a task through errand's HTTP API and prints its data. It needs only Python's standard library.

    export ERRAND_URL=http://127.0.0.1:7717 ERRAND_TOKEN=...   # `errand serve link --json` prints both
    python3 run_task.py "List the kettles with their prices" https://shop.example.com
"""

import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

TRIES = 30
# errand answers within 240 seconds, whether the task has ended or not.
TIMEOUT = 300

PRODUCTS = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"name": {"type": "string"}, "price": {"type": "number"}},
        "required": ["name", "price"],
    },
}


def call(path: str, body: Json | None = None, key: str = "") -> Json:
    """Sends a request, again if its answer is lost. Each request about a task is safe to repeat."""
    request = urllib.request.Request(
        os.environ["ERRAND_URL"] + path,
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Authorization": "Bearer " + os.environ["ERRAND_TOKEN"],
            "Content-Type": "application/json",
            "Idempotency-Key": key,
        },
    )
    for attempt in range(TRIES):
        time.sleep(min(attempt * 0.2, 5))
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            problem = refusal.read().decode()
            if refusal.code not in (429, 502, 503, 504):
                break
        except (OSError, http.client.HTTPException) as failure:
            problem = str(failure)
    raise RuntimeError(f"{path}: {problem}")


def run_task(order: Json, answer: Callable[[Json], str]) -> Json:
    """Runs a task to its end and returns its result. `answer` is asked each question and approval."""
    # With a key, a request that is sent twice starts one task.
    task = call("/v1/tasks", order, key=str(uuid.uuid4()))
    while task["state"] != "ended":
        path = "/v1/tasks/" + task["id"]
        if prompt := task.get("prompt"):
            task = call(path + "/answer", {"prompt": prompt["id"], "answer": answer(prompt)})
        else:
            task = call(path)
    return task["result"]


def ask_at_the_terminal(prompt: Json) -> str:
    print(f"{prompt['kind']}: {prompt['text']} {prompt.get('options', '')}", file=sys.stderr)
    return input()


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("usage: run_task.py TASK URL")
    result = run_task({"task": sys.argv[1], "url": sys.argv[2], "schema": PRODUCTS}, ask_at_the_terminal)
    if result["status"] != "done":
        sys.exit(f"{result['status']}: {result.get('reason') or result['answer']}")
    print(json.dumps(result["data"], indent=2))


if __name__ == "__main__":
    main()
