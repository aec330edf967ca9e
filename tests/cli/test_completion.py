"""Completion, by a press of Tab in each real shell."""
import pytest
from host_kernels import kernel
from terminal import Terminal
from workspace import KILN

# Each prints the words of the line in place of running it.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source <(kiln completion bash)"),
    "zsh": (["zsh", "-f", "-i"], "bindkey -e; autoload compinit; compinit -uD; source <(kiln completion zsh)"),
    "zsh from its folder": (["zsh", "-f", "-i"], "bindkey -e; kiln completion zsh > ~/_kiln; fpath+=(~); "
                                                 "autoload compinit; compinit -uD"),
    "fish": (["fish", "--no-config", "-i"], "kiln completion fish | source"),
}
LINES = {
    "kiln doc": "kiln doctor",
    "kiln cache tr": "kiln cache trim",
    "kiln help cache ver": "kiln help cache verify",
    "kiln build -k --dep": "kiln build -k --depfile",
    "kiln build --kernel So": "kiln build --kernel Softmax",
    "kiln plan -j 2 other --kernel ": "kiln plan -j 2 other --kernel Elsewhere",
    "kiln build --kernel=Add,So": "kiln build --kernel=Add,Softmax",
    "kiln new x --soc ascend310p": "kiln new x --soc Ascend310P",
    "kiln build --soc=ho": "kiln build --soc=host",
    "kiln socs Ac": "kiln socs Acme",
    "kiln doctor --toolchain cp": "kiln doctor --toolchain cpu-debug",
    "kiln build --toolchain st": "kiln build --toolchain st",
    "kiln completion z": "kiln completion zsh",
    "kiln build kiln.y": "kiln build kiln.yaml",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(ws, shell):
    ws.project(kernel("Add"), kernel("Softmax"))
    ws.write("other/kiln.yaml", "kernels: [{name: Elsewhere}]")
    profile = ws.write("../profiles/acme.yaml", "name: Acme\nextends: host\ndescription: 'one: two'\n")
    argv, set_up = SHELLS[shell]
    record = ws.root / "lines"
    with Terminal(ws, *argv, HOME=ws.root, XDG_CONFIG_HOME=ws.root, XDG_DATA_HOME=ws.root,
                  PATH=f"{KILN.parent}:{ws.env['PATH']}", KILN_PROFILE_PATH=profile.parent) as terminal:
        terminal.type(f"{set_up}; echo 'rea'dy\n")
        terminal.read("ready")
        for number, line in enumerate(LINES):
            # Ctrl-A and Ctrl-E go to the line's start and end, to make it a command that records it.
            terminal.type(f"{line}\t\x01echo \x05 >> {record}; echo 'do'ne{number}.\n")
            terminal.read(f"done{number}.")
    assert record.read_text().splitlines() == list(LINES.values())


def test_a_broken_project_offers_no_kernel(ws):
    ws.write("kiln.yaml", "kernels: [")
    assert ws.kiln("__complete", "build", "--kernel", "", status=2).stdout == ""
