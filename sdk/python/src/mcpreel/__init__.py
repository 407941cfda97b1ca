"""Record and replay an agent's MCP servers and model. In pytest, ask for the fixture `mcpreel`."""

from ._calls import Call
from ._reel import Command, Endpoint, Reel
from ._suite import suite

__all__ = ["Call", "Command", "Endpoint", "Reel", "suite"]
