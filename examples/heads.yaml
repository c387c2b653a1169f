# Several labels in one model. A row may lack some of them.
#   accrete fit train.csv --spec examples/heads.yaml
iterations: 2
folds: 3
heads:
  price: {loss_weight: 2}
  range: {column: price, task: quantile, quantiles: [0.05, 0.5, 0.95]}
  sold: binary
  visits: poisson
  amenities: {task: multilabel, separators: "|"}
