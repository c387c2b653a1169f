{{- define "accrete.secret" -}}
{{ .Values.secretName | default .Release.Name }}
{{- end }}

{{/* Takes a list of the root and a component. */}}
{{- define "accrete.labels" -}}
app.kubernetes.io/name: accrete
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes a list of the root and a component's values. */}}
{{- define "accrete.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/*
Ends a pod's only container, and gives it one file of the Secret: neither the key nor the
administrator's token. Takes a list of the root and the file's name.
*/}}
{{- define "accrete.onlySecret" }}    volumeMounts:
      - {name: secrets, mountPath: /secrets, readOnly: true}
volumes:
  - name: secrets
    secret:
      secretName: {{ include "accrete.secret" (first .) | quote }}
      defaultMode: 0440
      items:
        - {key: {{ last . }}, path: {{ last . }}}
{{- end }}

{{- define "accrete.container" -}}
image: {{ required "set image.name to an image built from deploy/container" .Values.image.name | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
