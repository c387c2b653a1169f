# AutoEnsemble: every iteration trains a fresh copy of each builder, and the best of them joins.
#   accrete fit train.csv --label COLUMN --spec examples/auto_ensemble.yaml
iterations: 3
force_grow: true
generator:
  pool:
    builders:
      - name: linear
        net: {}
      - name: net
        net:
          hidden: [64, 64]
          dropout: 0.1
          optimizer: {kind: adamw, learning_rate: 0.005, weight_decay: 0.02}
      - name: trees
        boosted_trees: {depth: 4, learning_rate: 0.1}
