# Replication: two slots train one net together, with its parameters on two servers. Every step
# averages a batch from each. `fit` brings its own servers; on a cluster, start two `accrete ps`.
#   accrete submit train.csv --label COLUMN --spec examples/replication.yaml
iterations: 2
folds: 1
placement:
  replication: {replicas: 2, servers: 2}
generator:
  pool:
    builders:
      - name: net
        net:
          hidden: [256, 256]
          batch_size: 256
          epochs: 60
          optimizer: {learning_rate: 0.01, weight_decay: 0.02}
