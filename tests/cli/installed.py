"""kiln as a user has it: installed outside the checkout, and then moved."""
import subprocess

from workspace import BUILD


def install(folder):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved")
