image:
  # Required. deploy/container builds it.
  name: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret with identity.json, client.json, worker.json and ps.json from `accrete init`. By default
# it has the release's name.
secretName: ""

coordinator:
  # Such as ["--max-upload", "2GB"].
  flags: []
  serviceType: ClusterIP
  # Serves Prometheus on port 9090, over TLS.
  metrics: false
  # Serves the live page on port 8443, over TLS.
  live: false
  storage:
    size: 50Gi
    className: ""
  resources:
    requests: {cpu: 500m, memory: 512Mi}
  nodeSelector: {}
  tolerations: []

workers:
  replicas: 2
  # A worker has a slot for each core of its limit, and takes the tasks that fit its memory.
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {cpu: 2, memory: 4Gi}
  nodeSelector: {}
  tolerations: []

# Only jobs that replicate their nets need these.
parameterServers:
  replicas: 0
  resources:
    requests: {cpu: 1, memory: 1Gi}
  nodeSelector: {}
  tolerations: []
