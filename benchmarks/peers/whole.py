"""A peer's daily script, which reads both tables, tests them and writes its result: whole.py PEER FOLDER"""

import sys
from pathlib import Path

import pandas as pd
from timing import fitted

peer, folder = sys.argv[1], Path(sys.argv[2])
result = fitted(peer, pd.read_parquet(folder / "reference.parquet"))(
    pd.read_parquet(folder / "incoming/batch.parquet")
)
if peer == "NannyML":
    result.to_df().to_csv(folder / "result.csv")
else:
    result.save_html(str(folder / "result.html"))
