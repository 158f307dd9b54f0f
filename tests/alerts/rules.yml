# Each alert is silent just before its time, and fires just after.
rule_files: [../../examples/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'hiveplan_pool_queued_queries{hiveserver="a",pool="bi"}', values: 2+0x80}
      - {series: 'hiveplan_pool_queued_queries{hiveserver="a",pool="etl"}', values: 1+0x5 0 1+0x5}
      - {series: 'hiveplan_drift{environment="dev"}', values: 1+0x80}
      - {series: 'hiveplan_drain_unfinished{environment="dev"}', values: 0+0x80}
      - {series: 'hiveplan_drift{environment="prod"}', values: 1+0x80}
      - {series: 'hiveplan_drain_unfinished{environment="prod"}', values: 1+0x80}
      - {series: 'hiveplan_override_end_timestamp_seconds{environment="prod"}', values: 1230+0x80}
      - {series: 'hiveplan_source_up{environment="prod",source="plans"}', values: 0+0x80}
      - {series: 'hiveplan_source_up{environment="prod",source="files"}', values: 1+0x80}
      - {series: 'hiveplan_instance_differs{hiveserver="a"}', values: 0+0x80}
      - {series: 'hiveplan_instance_differs{hiveserver="b"}', values: 1+0x80}
    promql_expr_test:
      - expr: 'count by (hiveserver) (ALERTS{alertstate="firing",alertname="HiveInstanceRunsAnotherPlan"})'
        eval_time: 16m
        exp_samples:
          - {labels: '{hiveserver="b"}', value: 1}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 9m, exp_samples: []}
      - expr: 'count by (alertname, pool, source) (ALERTS{alertstate="firing"})'
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="HivePoolQueues",pool="bi"}', value: 1}
          - {labels: '{alertname="HiveplanCannotRead",source="plans"}', value: 1}
      - expr: 'count by (alertname, environment) (ALERTS{alertstate="firing",alertname=~".*(Drift|Stuck|End)"})'
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="HivePlanDrift",environment="dev"}', value: 1}
      - expr: 'count by (alertname) (ALERTS{alertstate="firing",environment="prod",source=""})'
        eval_time: 69m
        exp_samples:
          - {labels: '{alertname="HiveOverridePastItsEnd"}', value: 1}
      - expr: 'count by (alertname) (ALERTS{alertstate="firing",environment="prod",source=""})'
        eval_time: 71m
        exp_samples:
          - {labels: '{alertname="HiveOverridePastItsEnd"}', value: 1}
          - {labels: '{alertname="HiveDrainStuck"}', value: 1}
