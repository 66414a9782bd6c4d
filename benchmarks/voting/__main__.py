"""Usage: python -m benchmarks.voting [PART...]"""

import sys

from benchmarks.figures import report
from benchmarks.harness import serve
from benchmarks.voting.real import real_votes
from benchmarks.voting.simulated import bare_ids, learned_head, with_photos

PARTS = {part.__name__: part for part in (real_votes, bare_ids, with_photos, learned_head)}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"There is no part {min(unknown)!r}. The parts are {', '.join(PARTS)}.")
with serve() as server:
    sys.exit(report(figure for name in sys.argv[1:] or PARTS for figure in PARTS[name](server)))
