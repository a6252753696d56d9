# Deploys this site's flows to your Prefect server:
#
#   prefect work-pool create ssa --type process
#   prefect deploy --all
#   prefect worker start --pool ssa
#
# Runs start in this folder, so the worker must see it, the config, and the config's store.
name: ssa-monitor

definitions:
  parameters: &parameters
    config: ssa-demo/monitor.yaml  # put your own here
  work_pool: &work_pool
    name: ssa
    job_variables:
      env:  # a worker imports Prefect before the flows can switch its usage reporting off
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"

deployments:
  - name: site
    entrypoint: flows/baseline.py:baseline
    parameters: *parameters
    work_pool: *work_pool

  - name: site
    entrypoint: flows/daily_drift.py:fetch_and_monitor
    parameters: *parameters
    work_pool: *work_pool
    schedules: [{cron: "0 6 * * *"}]

  - name: site
    entrypoint: flows/evaluate.py:evaluate
    parameters: *parameters
    work_pool: *work_pool
    schedules: [{cron: "30 6 * * *"}]

  - name: site
    entrypoint: flows/monthly_review.py:monthly_review
    parameters: *parameters
    work_pool: *work_pool
    schedules: [{cron: "0 7 1 * *"}]

  # With `retrain: retrain/site` in the config, each refresh alert starts this one.
  - name: site
    entrypoint: flows/retrain.py:retrain_and_challenge
    parameters: *parameters
    work_pool: *work_pool
