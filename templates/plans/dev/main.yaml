# yaml-language-server: $schema=../../schemas/plan.schema.json
extends: ../_base.yaml
description: A small cluster, so fewer slots.

pools:
  bi: {parallelism: 2}
  etl: {parallelism: 2}
