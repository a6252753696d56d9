# Logins to a company's applications. All of the data is generated: these people and events do not exist.
#   python prepare.py && ssa baseline monitor.yaml && ssa run monitor.yaml
name: logins
model: model.joblib
training: train.csv
holdout: holdout.csv
batches: incoming/*.csv
id: event
target: hijacked
time: logged_at
side_tables:
  managers: managers.csv
detectors:
  # How recent, frequent and long the user's odd sessions are, each from 0 to 1.
  odd_habits:
    kind: fuzzy
    when: recency > 0.6 AND frequency > 0.7 AND duration > 0.3
    score: (recency + frequency + duration) / 3
    mitigated_by: travelling

  travelling:
    kind: fuzzy
    when: on_trip
    score: 0.5

  # `account` is whose account was opened: the user's own, or a colleague's.
  concealed:
    kind: any_of
    any:
      alias: device LIKE 'anon%'
      code phrase: note ILIKE '%blue folder%'
    score: 0.2

  failed_logins:
    kind: burst
    per: user
    where: failed
    rules:
      - {at_least: 5, within: 3 minutes, score: 0.3}
      - {at_least: 20, within: 5 minutes, score: 0.7}
    alert: {critical: 0.7}

  spraying:
    kind: lookup
    per: user
    where: failed
    distinct: app
    within: 5 minutes
    table: # failures: {applications: score}
      4: {1: 0.1, 2: 0.2, 3: 0.4}
      8: {1: 0.2, 2: 0.4, 3: 0.6}

  snooping:
    kind: compound
    of: concealed
    per: user
    within: 1 week
    at_least: 4
    distinct: account
    distinct_at_least: 3
    unless: account IN (SELECT manager FROM managers WHERE managers.user = event.user)
    when: concealed > 0
    score: 0.8
    alert: 0.8
