policies: [{name: small, max_parallelism: 50}]
environments:
  prod:
    plans: plans
    url_variable: PROD_HIVE_URL
    role: admin
    drain: true
    keep_old: 1
    schedule:
      timezone: Europe/Berlin
      default: night
      rules:
        - {plan: night, dates: dec 24..dec 26}
        - {plan: day, months: nov-feb, hours: "07:00-19:00"}
