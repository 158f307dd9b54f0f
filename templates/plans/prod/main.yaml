# yaml-language-server: $schema=../../schemas/plan.schema.json
extends: ../_base.yaml
