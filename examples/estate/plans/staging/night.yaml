extends: ../_night.yaml
