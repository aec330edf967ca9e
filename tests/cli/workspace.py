"""A scratch project with its own cache, in which tests run the built kiln."""
import json
import os
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KILN_BUILD_DIR", REPO / "build"))
KILN = BUILD / "bin/kiln"
SANITIZED = "-fsanitize=" in (BUILD / "CMakeCache.txt").read_text()


class Workspace:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.dir = self.root / "project"
        self.dir.mkdir(parents=True)
        self.cache = self.root / "cache"
        foreign = ("KILN_", "ASCEND", "MAKEFLAGS", "CXX", "TILINGKEY_", "CCACHE_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.env["KILN_CACHE_DIR"] = str(self.cache)

    @property
    def out(self):
        return self.dir / "kiln-out"

    def write(self, name, content="", executable=False):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if executable:
            path.chmod(0o755)
        return path

    def project(self, *kernels, **top):
        """Writes kiln.yaml. JSON is YAML."""
        self.write("kiln.yaml", json.dumps({**top, "kernels": list(kernels)}, indent=1))

    def run(self, *argv, status=0, cwd=None, **env):
        """Runs a program and checks its exit status, unless that is None. Keywords set variables."""
        result = subprocess.run([str(a) for a in argv], cwd=cwd or self.dir, text=True, errors="replace",
                                capture_output=True, timeout=300,
                                env={k: str(v) for k, v in {**self.env, **env}.items() if v is not None})
        assert status in (None, result.returncode), f"exit {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def kiln(self, *args, **options):
        return self.run(KILN, *args, **options)
