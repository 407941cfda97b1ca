import asyncio
import os
from pathlib import Path

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from mcpreel import Command

os.environ["LANGSMITH_TRACING"] = "false"


def run_agent(folder: Path, servers: list[Command], base_url: str) -> str:
    """Sums up the notes in a folder, and stores the summary."""
    model = ChatOpenAI(model="gpt-6.1-sol", base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    # This client starts a server anew for each call.
    client = MultiServerMCPClient({str(i): {"transport": "stdio", **vars(s)} for i, s in enumerate(servers)})

    async def work() -> str:
        agent = create_agent(model, await client.get_tools())
        summary = (await agent.ainvoke({"messages": f"Sum up the notes in {folder}"}))["messages"][-1].text
        await agent.ainvoke({"messages": f"Remember this: {summary}"})
        return str(summary)

    return asyncio.run(work())
