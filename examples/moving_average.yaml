# AdaNet's defaults: even weights, and selection by a moving average over training batches. Here the
# frozen nets keep their dropout meanwhile.
#   accrete fit train.csv --label COLUMN --spec examples/moving_average.yaml
iterations: 3
max_iteration_steps: 200
generator:
  simple_dnn:
    net: {dropout: 0.1, batch_size: 32}
ensemblers:
  - complexity_regularized: {train_weights: false}
mixing: {rows: training, batch_size: 32}
selection:
  moving_average: {adanet_loss_decay: 0.99}
replicate_ensemble_in_training: true
