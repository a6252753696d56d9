# Home-equity loans (SAS Institute), from github.com/sassoftware/python-sasctl, examples/data.
# Put hmeq.csv in this folder, and the four HMEQPERF_*.csv files in quarters/. Then:
#   python prepare.py && ssa baseline monitor.yaml && ssa run monitor.yaml
name: hmeq
model: model.joblib
training: train.csv
holdout: holdout.csv
batches: quarters/*.csv
target: BAD
threshold: 0.5
