# Hourly bike rentals (Fanaee-T and Gama, 2013): the Bike Sharing set of the UCI Machine Learning Repository.
# Put hour.csv in this folder. Then:
#   python prepare.py && ssa baseline monitor.yaml && ssa run monitor.yaml --cadence monthly
name: bike
model: model.joblib
training: train.csv
holdout: holdout.csv
batches: incoming/*.csv
id: instant
target: cnt
time: dteday
types:
  weathersit: category
