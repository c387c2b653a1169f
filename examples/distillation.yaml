# New nets learn from the incumbent's predictions, or its newest member's, as well as from labels.
#   accrete fit train.csv --label sold --spec examples/distillation.yaml
iterations: 3
generator:
  pool:
    builders:
      adaptive: {net: {hidden: [32], distillation: adaptive}}
      born_again: {net: {hidden: [32], distillation: {teacher: born_again, weight: 0.5}}}
