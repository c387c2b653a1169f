# Members that are mixed but never trained: last year's model, and a column of someone else's
# predictions. Neither has seen the rows of the validation file.
#   accrete fit last_year.csv --label price --iterations 1 --out last_year.accrete
#   accrete fit train.csv --label price --validation recent.csv --spec examples/prediction_only.yaml
iterations: 1
strategies: all
generator:
  pool:
    builders:
      last_year: {predictions: {model: last_year.accrete}}
      appraiser: {predictions: {columns: [appraisal]}}
      net: {net: {hidden: [32]}}
