# Variants by name. A site keeps this file beside slurm.conf, and a user as
# ~/.config/hetero/variants.yaml. A task then says "variants: train".
version: 1

variants:
  train:
    cpu:
      command: ./train --threads 8 "$DATA"
      cpus: 8
      estimate: 2h
    a100:
      command: ./train --cuda "$DATA"
      gpus: a100:1
      estimate: 40m
