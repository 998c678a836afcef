"""Two installs of `cypherguard check` on one repository, as a ratio within one run.

    python -m tests.benchmarks.check_repository REPOSITORY OTHER_VENV/bin/cypherguard

It fails if this install takes more processor time than the other.
"""

import sys

from tests.benchmarks.check_files import CHECK, seconds

if __name__ == "__main__":
    repository, other = sys.argv[1:]
    flags = "--preset", "application", "--format", "json"
    theirs, ours = seconds([[other, "check", *flags], [*CHECK, *flags]], repository, 3)
    print(f"{ours / theirs:.2f}  ({ours:.2f} s / {theirs:.2f} s)")
    sys.exit(ours > theirs)
