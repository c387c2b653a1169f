# The first model of AdaNet's tutorial on Fashion-MNIST: a linear one, with no search.
#   accrete fit train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz --spec examples/fashion_linear.yaml
label: label
task: multiclass
folds: 0
iterations: 1
generator:
  pool:
    builders:
      linear:
        net:
          processors: {scale: 0.00392157}
          steps: 5000
          batch_size: 64
          optimizer: {kind: rmsprop, learning_rate: 0.001, beta2: 0.9, epsilon: 1e-5}
          schedule: constant
ensemblers: mean
