# Several ensemblers and strategies in one job. Each ensembler weighs each group, and the best wins.
#   accrete fit train.csv --label COLUMN --spec examples/mixture_weights.yaml
iterations: 3
generator:
  simple_dnn: {initial_layers: 1}
strategies: [solo, grow, all]
ensemblers:
  - mean
  - complexity_regularized: {lambda: 0.001, beta: 0.001}
  - complexity_regularized: {weights: vector, bias: true, negative: true, warm_start: true}
  - complexity_regularized:
      weights: matrix
      beta: 0.0001
      optimizer: {kind: momentum, learning_rate: 0.005}
mixing: {steps: 500, batch_size: 64}
