# Selection by a metric of your choice, here on four batches of the held-out rows.
#   accrete fit train.csv --label sold --spec examples/evaluator.yaml
iterations: 3
generator: simple_dnn
selection:
  evaluator: {metric: auc, goal: maximize, rows: held_out, steps: 4, batch_size: 512}
