"""Every benchmark, each in a process of its own."""

import subprocess
import sys

from benchmarks.common import make_parser

NAMES = ["grid", "graph", "tours", "custom", "snake", "core", "files", "experiments", "labs"]
PEERS = {
    "acotsp": "tours",
    "faco": "tours",
    "acoqap": "custom",
    "deepaco": "custom",
    "continuous-peers": "experiments",
}

parser = make_parser(__doc__)
for peer, name in PEERS.items():
    parser.add_argument(f"--{peer}", dest=peer, help=f"the path of a peer for benchmarks.{name}")
args = vars(parser.parse_args())
failed = []
for name in NAMES:
    print(f"\n## {name}", flush=True)
    options = [f"--{peer}={args[peer]}" for peer in PEERS if PEERS[peer] == name and args[peer]]
    command = [sys.executable, "-m", f"benchmarks.{name}", *options, *["--quick"] * args["quick"]]
    if subprocess.run(command).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
