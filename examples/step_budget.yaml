# Limits in steps: iterations of 400, 400 and 200. Each must add a member, and a table with a gap or
# an infinity among its numbers is refused.
#   accrete fit train.csv --label COLUMN --spec examples/step_budget.yaml
max_steps: 1000
max_iteration_steps: 400
force_grow: true
debug: true
generator: simple_dnn
