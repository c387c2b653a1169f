# A net as a graph: two branches, a residual block, both normalisations, and an output for each head.
# From the second iteration on, it also reads the `trunk` of the incumbent's members.
#   accrete fit train.csv --spec examples/graph.yaml
iterations: 2
force_grow: true
heads: [price, sold]
generator:
  pool:
    builders:
      - net:
          layers:
            size: {input: [area, rooms]}
            place: {input: district}
            waves: {inputs: size, periodic: {frequencies: 4}}
            wide: {inputs: [size, waves, place], dense: {units: 32, initializer: he_normal}}
            steady: {inputs: wide, batch_norm: {}}
            trunk: {inputs: steady, activation: relu}
            branch: {inputs: trunk, dense: {units: 32, activation: silu, l2: 0.0001}}
            noisy: {inputs: branch, dropout: 0.1}
            sum: {inputs: [trunk, noisy], add: {}}
            top: {inputs: sum, layer_norm: {}}
            earlier: {frozen: trunk}
            how_much: {inputs: [top, earlier], dense: {l1: 0.0001}}
            whether: {inputs: top, dense: {initializer: zeros}}
          outputs: {price: how_much, sold: whether}
          optimizer: {kind: adam, learning_rate: 0.01}
          schedule: cosine
          batch_size: 32
