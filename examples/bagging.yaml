# Bagging: each builder trains on its own sample, columns or file. All are mixed on the job's table.
#   accrete fit train.csv --label price --spec examples/bagging.yaml
iterations: 3
strategies: all
generator:
  pool:
    builders:
      bootstrap: {net: {hidden: [32]}, sample: {}}
      half: {boosted_trees: {depth: 4}, sample: {share: 0.5, replace: false}}
      by_size: {net: {}, columns: [area, rooms]}
      last_year: {extra_trees: {}, file: last_year.csv}
