repos:
  - repo: local
    hooks:
      - id: hiveplan-check
        name: hiveplan check
        entry: hiveplan check
        language: system
        pass_filenames: false
        files: \.ya?ml$
