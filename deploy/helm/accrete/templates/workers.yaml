{{- $labels := include "accrete.labels" (list . "worker") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-workers
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.workers.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "accrete.pod" (list . .Values.workers) | nindent 6 }}
      # A worker has no port to probe. It waits out its coordinator, and exits if it cannot work.
      containers:
        - name: worker
          {{- include "accrete.container" . | nindent 10 }}
          command: [accrete, worker, --connect=/secrets/worker.json]
          resources: {{ toJson .Values.workers.resources }}
      {{- include "accrete.onlySecret" (list . "worker.json") | nindent 6 }}
