extends: ../_day.yaml
