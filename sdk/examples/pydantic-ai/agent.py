import asyncio
import os
from pathlib import Path

from fastmcp.client.transports import StdioTransport
from mcpreel import Command
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

Agent.instrument_all(False)


def run_agent(folder: Path, servers: list[Command], base_url: str) -> str:
    """Sums up the notes in a folder, and stores the summary."""
    provider = OpenAIProvider(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    toolsets = [MCPToolset(StdioTransport(s.command, s.args, s.env), init_timeout=60) for s in servers]
    agent = Agent(OpenAIResponsesModel("gpt-6.1-sol", provider=provider), toolsets=toolsets)

    async def work() -> str:
        async with agent:
            summary = (await agent.run(f"Sum up the notes in {folder}")).output
            await agent.run(f"Remember this: {summary}")
        return summary

    return asyncio.run(work())
