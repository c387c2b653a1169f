# A net with three branches: a light curve as a whole, its middle up close, and ordinary columns.
# What is kept is a moving average of the weights, which also teaches the net.
#   accrete fit stars.jsonl --spec examples/two_views.yaml
label: has_planet
iterations: 1
generator:
  pool:
    builders:
      - net:
          layers:
            whole: {input: {columns: flux, processors: [{standardize: cell}, {resize: 64}, random_flip]}}
            middle: {input: {columns: flux, processors: [{standardize: cell}, {random_crop: 32}]}}
            star: {input: brightness}
            shapes: {inputs: whole, convolution: {filters: 8, size: 5, stride: 2, activation: relu}}
            block: {inputs: shapes, residual: {filters: 16, stride: 2}}
            anywhere: {inputs: block, pool: {}}
            details: {inputs: middle, convolution: {filters: 8, dilation: 2, gated: true}}
            coarse: {inputs: details, pool: {size: 4, kind: mean}}
            hidden: {inputs: [anywhere, coarse, star], dense: {units: 32, activation: relu}}
            logits: {inputs: hidden, dense: {}}
          slow_copy: {decay: 0.95, teach: 0.3}
          epochs: 20
          batch_size: 32
