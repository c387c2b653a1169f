# AdaNet's own search: nets grow deeper for as long as depth pays for its complexity.
#   accrete fit train.csv --label COLUMN --spec examples/simple_dnn.yaml
iterations: 4
generator:
  simple_dnn:
    width: 64
    net:
      batch_size: 32
      optimizer: {kind: rmsprop, learning_rate: 0.002}
      schedule: {kind: cosine}
strategies: [grow]
ensemblers:
  - complexity_regularized: {lambda: 0.005}
