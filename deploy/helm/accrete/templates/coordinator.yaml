{{- $name := printf "%s-coordinator" .Release.Name }}
{{- $labels := include "accrete.labels" (list . "coordinator") }}
{{- $own := .Values.coordinator }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  type: {{ $own.serviceType }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: grpc, port: 7070}
    {{- if $own.metrics }}
    - {name: metrics, port: 9090}
    {{- end }}
    {{- if $own.live }}
    - {name: live, port: 8443}
    {{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "accrete.pod" (list . $own) | nindent 6 }}
      initContainers:
        # The store takes up the tokens in these files. Later starts leave the folder's own alone.
        - name: secrets
          {{- include "accrete.container" . | nindent 10 }}
          command:
            - sh
            - -ec
            - >-
              umask 077; mkdir -p /data/state; cd /data/state;
              for name in identity.json client.json worker.json ps.json; do
              [ -s $name ] || { cat /secrets/$name >draft; sync draft; mv draft $name; }; done
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      containers:
        - name: coordinator
          {{- include "accrete.container" . | nindent 10 }}
          command:
            - accrete
            - coordinator
            - --state=/data/state
            - --listen=0.0.0.0:7070
            - --advertise={{ $name }}:7070
            {{- if $own.metrics }}
            - --metrics=0.0.0.0:9090
            {{- end }}
            {{- if $own.live }}
            - --live=0.0.0.0:8443
            {{- end }}
            {{- range $own.flags }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7070}
            {{- if $own.metrics }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
            {{- if $own.live }}
            - {name: live, containerPort: 8443}
            {{- end }}
          # The kubelet's gRPC probe cannot speak TLS. The port opens only once the store has.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            tcpSocket: {port: grpc}
          livenessProbe:
            tcpSocket: {port: grpc}
            failureThreshold: 6
          resources: {{ toJson $own.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: secrets
          secret:
            secretName: {{ include "accrete.secret" . | quote }}
            defaultMode: 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ $own.storage.size | quote }}}
