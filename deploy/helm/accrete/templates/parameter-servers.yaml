{{- $labels := include "accrete.labels" (list . "ps") }}
{{- $own := .Values.parameterServers }}
{{- if $own.replicas }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-ps
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "accrete.pod" (list . $own) | nindent 6 }}
      containers:
        - name: ps
          {{- include "accrete.container" . | nindent 10 }}
          # Workers dial the very pod that holds their shard, so there is no Service.
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          command:
            - sh
            - -ec
            - >-
              case $POD_IP in *:*) POD_IP="[$POD_IP]" ;; esac;
              exec accrete ps --connect /secrets/ps.json
              --listen "$POD_IP:7071"
          ports:
            - {name: grpc, containerPort: 7071}
          readinessProbe:
            tcpSocket: {port: grpc}
          livenessProbe:
            tcpSocket: {port: grpc}
            failureThreshold: 6
          resources: {{ toJson $own.resources }}
      {{- include "accrete.onlySecret" (list . "ps.json") | nindent 6 }}
{{- end }}
