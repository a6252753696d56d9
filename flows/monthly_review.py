"""Judge the months: python -m flows.monthly_review CONFIG"""

import sys

from ssa.flows import monthly_review

if __name__ == "__main__":
    monthly_review(sys.argv[1])
