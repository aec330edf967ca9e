import sys
from pathlib import Path

import pytest
from workspace import Workspace

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from standin import Toolkit  # noqa: E402


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def toolkit(ws, request):
    """A stand-in CANN 9.1 that kiln finds in `ws`. Parametrize indirectly with "8.1", "8.5" or "9.0" for those."""
    kit = Toolkit(ws.root / "cann", getattr(request, "param", "9.1"))
    ws.env["ASCEND_HOME_PATH"] = str(kit.root)
    return kit
