"""Puts the mcpreel program into the wheel.

In a checkout it is built with Go. The release command gives a folder that holds it
instead, with the version and the platform, in the variables MCPREEL_WHEEL_*.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


class Version(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = os.environ.get("MCPREEL_WHEEL_VERSION", "0.0.0")


class Program(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        folder = Path(os.environ.get("MCPREEL_WHEEL_FILES") or self.build())
        own = next(tags.platform_tags())
        build_data["tag"] = "py3-none-" + os.environ.get("MCPREEL_WHEEL_PLATFORM", own)
        build_data["pure_python"] = False
        build_data["shared_scripts"] = {str(path): path.name for path in folder.glob("mcpreel*")}
        build_data["extra_metadata"] = {str(path): path.name for path in sorted(folder.glob("*LICENSE*"))}

    def build(self) -> str:
        checkout = Path(self.root).parent.parent
        if not (checkout / "go.mod").exists() or not shutil.which("go"):
            raise RuntimeError("building mcpreel needs Go and a whole checkout; otherwise install a release's wheel")
        subprocess.run(["go", "build", "-o", self.scratch.name, "./cmd/mcpreel"], cwd=checkout, check=True)
        shutil.copy(checkout / "LICENSE", self.scratch.name)
        return self.scratch.name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
