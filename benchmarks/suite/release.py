"""An earlier revision of Aigents, run with this interpreter and its libraries."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.suite.options import ROOT, Options

OURS, RELEASE = "Aigents", "release"


def versions(options: Options) -> dict[str, dict[str, str]]:
    """The versions that take part, each with the variables that make `aigents` run it."""
    chosen: dict[str, dict[str, str]] = {OURS: {}} if options.wants(OURS) else {}
    if options.wants(RELEASE):
        chosen[RELEASE] = {"PYTHONPATH": str(unpacked(options.release, options.peers))}
    return chosen


def label(name: str, options: Options) -> str:
    return f"{OURS} at {options.release}" if name == RELEASE else name


def unpacked(revision: str, peers: Path) -> Path:
    git = ["git", "-C", ROOT]
    asked = [*git, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    commit = subprocess.run(asked, capture_output=True, text=True, check=False).stdout.strip()
    if not commit:
        raise SystemExit(f"{ROOT} has no revision {revision}. Name another with --release.")
    home = peers / f"aigents-{commit[:12]}"
    if not home.exists():
        peers.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=peers))
        subprocess.run(["tar", "-xC", folder], input=_output(*git, "archive", commit), check=True)
        folder.rename(home)
    return home


def _output(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
