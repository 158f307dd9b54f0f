# yaml-language-server: $schema=../schemas/plan.schema.json
# What all environments share. A file whose name starts with _ is only a base.
name: main
# Once this fits your cluster, `status: active` puts it in force.
status: enabled
default_pool: etl

pools:
  bi:
    fraction: 70%
    parallelism: 8
  etl:
    fraction: rest
    parallelism: 4
    triggers: [runaway]

triggers:
  runaway:
    when: EXECUTION_TIME > 6h
    do: kill

mappings:
  - groups: [analysts]
    pool: bi

tests:
  - {user: ann, groups: [analysts], expect: bi}
  - {user: airflow, expect: etl}
