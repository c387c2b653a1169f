# The third model of AdaNet's tutorial on Fashion-MNIST. Its published figure is for one net.
#   accrete fit train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz --spec examples/fashion_cnn.yaml
label: label
task: multiclass
folds: 0
iterations: 1
generator:
  pool:
    builders:
      simple_cnn:
        net:
          layers:
            pixels: {input: {columns: image, processors: {scale: 0.00392157}}}
            edges: {inputs: pixels, convolution: {filters: 16, size: 3, activation: relu}}
            coarse: {inputs: edges, pool: 2}
            flat: {inputs: coarse, flatten: {}}
            hidden: {inputs: flat, dense: {units: 64, activation: relu, initializer: he_normal}}
            logits: {inputs: hidden, dense: {initializer: he_normal}}
          steps: 2500
          batch_size: 64
          optimizer: {kind: momentum, learning_rate: 0.05, beta1: 0.9}
          schedule: {kind: cosine, final_factor: 1e-9}
ensemblers: mean
