name: night
default_pool: etl
pools:
  bi: {fraction: 20%, parallelism: 1, groups: [analysts]}
  etl: {fraction: rest, parallelism: 2, triggers: [slow]}
triggers:
  slow: {when: EXECUTION_TIME > 2h30m, do: kill}
