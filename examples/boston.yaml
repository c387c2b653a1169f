# AdaNet's tutorial on Boston housing, with learned weights and a price on complexity. As there, the
# table already holds log(1 + x) of every column, nothing is scaled, and no rows are held out.
#   accrete fit boston.csv --spec examples/boston.yaml
heads:
  MEDV: {task: regression, standardize: false}
folds: 0
iterations: 3
max_iteration_steps: 20000
generator:
  simple_dnn:
    width: 64
    net:
      raw: true
      batch_size: 32
      optimizer: &rmsprop {kind: rmsprop, learning_rate: 0.001, beta2: 0.9, epsilon: 1e-5}
      schedule: constant
ensemblers:
  - complexity_regularized: {lambda: 0.001, negative: true, optimizer: *rmsprop}
mixing: {batch_size: 32}
selection: evaluator
