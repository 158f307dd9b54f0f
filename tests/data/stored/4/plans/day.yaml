name: day
default_pool: etl
pools:
  bi: {fraction: 60%, parallelism: 1, groups: [analysts]}
  etl: {fraction: rest, parallelism: 1, triggers: [slow]}
triggers:
  slow: {when: EXECUTION_TIME > 2h30m, do: kill}
