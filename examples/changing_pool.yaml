# A pool as a map, whose builders come and go.
#   accrete fit train.csv --label COLUMN --spec examples/changing_pool.yaml
iterations: 4
generator:
  pool:
    builders:
      linear: {net: {}, last_iteration: 0}
      trees: {boosted_trees: {depth: 4}, every: 2}
      net: {net: {hidden: [32]}, first_iteration: 1}
