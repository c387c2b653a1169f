# Trains only the winners of an earlier search with the same spec. `accrete inspect` gives the list.
# This one takes the deeper net, keeps the incumbent, and then takes the deeper net again.
#   accrete fit train.csv --label COLUMN --spec examples/replay.yaml
generator: simple_dnn
replay: [1, 0, 2]
