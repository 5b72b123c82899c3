{{- $image := .Values.image -}}
{{- $notify := .Values.notify | default dict -}}
{{- $restrictedPod := dict "runAsNonRoot" true "runAsUser" 65532 "runAsGroup" 65532 "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- $restrictedContainer := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gke-operator.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "gke-operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gke-operator.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        # Restarts the pods when the tenants change.
        checksum/tenants: {{ toYaml .Values.tenants | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "gke-operator.serviceAccount" . | quote }}
      # A Service named gke-operator would add GKE_OPERATOR_* variables, which is how flags are set.
      enableServiceLinks: false
      securityContext: {{- .Values.podSecurityContext | default $restrictedPod | toYaml | nindent 8 }}
      containers:
        - name: operator
          {{- if $image.digest }}
          image: "{{ $image.repository }}@{{ $image.digest }}"
          {{- else }}
          image: "{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}"
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - run
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- /* In the environment, so that a patch that replaces args loses none of them. */}}
          {{- $flags := dict
                "LEADER_ELECT" "true"
                "LEADER_ELECTION_ID" (include "gke-operator.name" .)
                "GRACE_PERIOD" .Values.gracePeriod
                "NAMESPACE" .Values.watchNamespace
                "ARGOCD_NAMESPACE" .Values.argocdNamespace
                "TENANTS" (and (include "gke-operator.hasTenants" .) "/etc/gke-operator/tenants.yaml")
                "NOTIFY_FORMAT" $notify.format }}
          {{- $env := list }}
          {{- $taken := list }}
          {{- range $flag, $value := $flags }}
          {{- if $value }}
          {{- $env = append $env (dict "name" (print "GKE_OPERATOR_" $flag) "value" $value) }}
          {{- $taken = append $taken (print "GKE_OPERATOR_" $flag) }}
          {{- end }}
          {{- end }}
          {{- with dig "urlSecret" "name" "" $notify }}
          {{- $source := dict "secretKeyRef" (dict "name" . "key" ($notify.urlSecret.key | default "url")) }}
          {{- $env = append $env (dict "name" "GKE_OPERATOR_NOTIFY_URL" "valueFrom" $source) }}
          {{- end }}
          {{- range .Values.env }}
          {{- if not (has .name $taken) }}{{ $env = append $env . }}{{ end }}
          {{- end }}
          env: {{- toYaml $env | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- .Values.securityContext | default $restrictedContainer | toYaml | nindent 12 }}
          {{- $mounts := .Values.volumeMounts }}
          {{- $volumes := .Values.volumes }}
          {{- if include "gke-operator.hasTenants" . }}
          {{- $mounts = append $mounts (dict "name" "tenants" "mountPath" "/etc/gke-operator" "readOnly" true) }}
          {{- $volumes = append $volumes (dict "name" "tenants" "configMap" (dict "name" (include "gke-operator.name" .))) }}
          {{- end }}
          {{- with $mounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "gke-operator.selector" $ | nindent 14 }}
        {{- end }}
