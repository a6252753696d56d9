"""Take a new baseline: python -m flows.baseline CONFIG [WHY]"""

import sys

from ssa.flows import baseline

if __name__ == "__main__":
    baseline(*sys.argv[1:3])
