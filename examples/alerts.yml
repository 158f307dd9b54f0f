# Prometheus rules for the output of `hiveplan status --format prometheus`. See docs/runbook.md.
groups:
  - name: hiveplan
    rules:
      - alert: HivePoolQueues
        expr: hiveplan_pool_queued_queries > 0
        for: 10m
        annotations:
          summary: 'Queries have waited in {{ $labels.pool }} on {{ $labels.hiveserver }} for ten minutes. See hiveplan status --queries.'

      # A change in progress differs from the files too, and has its own alert.
      - alert: HivePlanDrift
        expr: hiveplan_drift == 1 unless hiveplan_drain_unfinished == 1
        for: 15m
        annotations:
          summary: The server's plans differ from the files. See hiveplan diff.

      - alert: HiveInstanceRunsAnotherPlan
        expr: hiveplan_instance_differs == 1
        for: 15m
        annotations:
          summary: '{{ $labels.hiveserver }} has not loaded the active plan. See hiveplan status.'

      # A drain has two waits, each of up to 30 minutes.
      - alert: HiveDrainStuck
        expr: hiveplan_drain_unfinished == 1
        for: 70m
        annotations:
          summary: A drain has not finished. See hiveplan status and hiveplan runs.

      - alert: HiveOverridePastItsEnd
        expr: hiveplan_override_end_timestamp_seconds < time()
        for: 5m
        annotations:
          summary: An override is still active after its end. Run hiveplan override --end --drain.

      # While a source cannot be read, the other alerts are silent.
      - alert: HiveplanCannotRead
        expr: hiveplan_source_up == 0
        for: 10m
        annotations:
          summary: 'hiveplan status cannot read the {{ $labels.source }}.'
