"""Times whole commands in interleaved rounds, so that a change in the machine's load falls on all alike."""
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Contender:
    name: str
    argv: list[str]
    folder: Path
    env: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[], object] = lambda: None
    # What its output must hold, which shows that it did the work that is claimed.
    expect: str = ""

    def run(self, check: bool = True) -> float:
        self.prepare()
        argv = [shutil.which(self.argv[0]) or self.argv[0], *self.argv[1:]]
        env = {**os.environ, **self.env}
        start = time.perf_counter()
        result = subprocess.run(argv, cwd=self.folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        if result.returncode != 0 or (check and self.expect.encode() not in result.stdout):
            raise RuntimeError(f"{self.name} did not give '{self.expect}':\n{result.stdout.decode()}")
        return seconds

    def peak_megabytes(self) -> float:
        result = subprocess.run(["/usr/bin/time", "-f", "%M", *self.argv], cwd=self.folder, env={**os.environ, **self.env},
                                text=True, capture_output=True, check=True)
        return int(result.stderr.splitlines()[-1]) / 1024


@dataclass
class Ratio:
    case: str
    contender: str
    median: float


def warm_up(*contenders: Contender) -> None:
    for contender in contenders:
        contender.run(check=False)


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def compare(case: str, rounds: int, peer: Contender, *others: Contender) -> list[Ratio]:
    """Prints and returns the median, over the rounds, of each contender's time divided by the peer's."""
    everyone = [peer, *others]
    times: dict[str, list[float]] = {contender.name: [] for contender in everyone}
    for number in range(rounds):
        for contender in everyone if number % 2 == 0 else everyone[::-1]:
            times[contender.name].append(contender.run())
    results = []
    for contender in others:
        ratios = [own / theirs for own, theirs in zip(times[contender.name], times[peer.name])]
        print(f"{case}: {contender.name} {shown(statistics.median(times[contender.name]))}, "
              f"{peer.name} {shown(statistics.median(times[peer.name]))}: {statistics.median(ratios):.3f} "
              f"({min(ratios):.2f} to {max(ratios):.2f}, {rounds} rounds)", flush=True)
        results.append(Ratio(case, contender.name, statistics.median(ratios)))
    return results
