from pathlib import Path

from agent import run_agent
from mcpreel import Reel


def test_remembers_the_notes(mcpreel: Reel, tmp_path: Path) -> None:
    (tmp_path / "notes.txt").write_text("Buy milk")
    files = mcpreel.server("files", ["mcp-server-filesystem", tmp_path])
    memory = mcpreel.server("memory", ["mcp-server-memory"], env={"MEMORY_FILE_PATH": tmp_path / "memory.jsonl"})
    model = mcpreel.model("https://api.openai.com")
    assert "milk" in run_agent(tmp_path, [files, memory], model.url + "/v1")
    mcpreel.assert_order("read_text_file", "create_entities")
