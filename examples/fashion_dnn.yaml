# The second model of AdaNet's tutorial on Fashion-MNIST: ever deeper nets on the flat pixels.
#   accrete fit train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz --spec examples/fashion_dnn.yaml
label: label
task: multiclass
folds: 0
iterations: 2
max_iteration_steps: 2500
generator:
  simple_dnn:
    width: 32
    net:
      processors: {scale: 0.00392157}
      batch_size: 64
      optimizer: {kind: rmsprop, learning_rate: 0.003, beta2: 0.9, epsilon: 1e-5}
      schedule: constant
ensemblers:
  - complexity_regularized: {train_weights: false}
selection: evaluator
