# The AdaNet paper's cross-layer connections: each new net reads the frozen layers of earlier ones.
#   accrete fit train.csv --label COLUMN --spec examples/connections.yaml
iterations: 3
force_grow: true
generator:
  simple_dnn:
    initial_layers: 1
    net: {connections: true}
