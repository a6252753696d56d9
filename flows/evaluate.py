"""Join the outcomes that have arrived: python -m flows.evaluate CONFIG"""

import sys

from ssa.flows import evaluate

if __name__ == "__main__":
    evaluate(sys.argv[1])
