"""Does one task with browser-use, with its defaults but for telemetry and downloads. Arguments: TASK MODEL_URL CHROMIUM."""
import asyncio
import os
import sys

from browser_use import Agent, Browser, ChatOpenAI


async def main(task: str, model_url: str, chromium: str) -> int:
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    browser = Browser(headless=True, executable_path=chromium, enable_default_extensions=False,
                      chromium_sandbox=os.geteuid() != 0, args=[loopback_only])
    model = ChatOpenAI(model="scripted", base_url=model_url, api_key="none")
    history = await Agent(task=task, llm=model, browser=browser).run(max_steps=10)
    return 0 if history.is_successful() and history.is_validated() else 1


sys.exit(asyncio.run(main(*sys.argv[1:])))
