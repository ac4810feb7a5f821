apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-webhook
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-webhook
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [poolkeeper.dev], resources: [pools, nodeconfigs, nodestates], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [get]}
  - {apiGroups: [machineconfiguration.openshift.io], resources: [kubeletconfigs, machineconfigs], verbs: [get, list]}
  - {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigpools], verbs: [$POOL_VERBS]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # The webhook publishes its certificate. The policy poolkeeper-only-the-ca-bundle limits this.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [poolkeeper]
    verbs: [$CERTIFICATE_VERBS]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-webhook
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-webhook}
subjects: [{kind: ServiceAccount, name: poolkeeper-webhook, namespace: "$NAMESPACE"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-webhook
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [poolkeeper-webhook-tls], verbs: [$CERTIFICATE_VERBS]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-webhook
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolkeeper-webhook}
subjects: [{kind: ServiceAccount, name: poolkeeper-webhook, namespace: "$NAMESPACE"}]
---
apiVersion: v1
kind: Service
metadata:
  name: poolkeeper-webhook
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  selector: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: webhook}
  ports: [{name: https, port: 443, targetPort: https}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: poolkeeper
  labels: {app.kubernetes.io/name: poolkeeper}
  annotations: { $CA_ANNOTATION }
webhooks:
  - name: nodeconfig.poolkeeper.dev
    clientConfig: {service: {name: poolkeeper-webhook, namespace: "$NAMESPACE", path: /nodeconfig}}
    rules:
      - {apiGroups: [poolkeeper.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nodeconfigs]}
    matchConditions:
      - name: changes-its-spec
        expression: >-
          oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 10
  - name: kubeletconfig.poolkeeper.dev
    clientConfig: {service: {name: poolkeeper-webhook, namespace: "$NAMESPACE", path: /kubeletconfig}}
    rules:
      - {apiGroups: [machineconfiguration.openshift.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [kubeletconfigs]}
    matchConditions:
      - name: changes-its-spec
        expression: >-
          oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 10
  # A request that pauses a pool is never sent to this webhook, so it is never delayed.
  - name: machineconfigpool.poolkeeper.dev
    clientConfig: {service: {name: poolkeeper-webhook, namespace: "$NAMESPACE", path: /machineconfigpool}}
    rules:
      - {apiGroups: [machineconfiguration.openshift.io], apiVersions: [v1], operations: [UPDATE], resources: [machineconfigpools]}
    matchConditions:
      - name: unpauses
        expression: >-
          has(oldObject.spec.paused) && oldObject.spec.paused &&
          !(has(object.spec.paused) && object.spec.paused)
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 10
  # `poolkeeper status` uses this entry to test whether the API server reaches the webhook.
  - name: probe.poolkeeper.dev
    clientConfig: {service: {name: poolkeeper-webhook, namespace: "$NAMESPACE", path: /probe}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "$NAMESPACE"}}
    objectSelector: {matchLabels: {poolkeeper.dev/probe: "true"}}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolkeeper-webhook
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: webhook}
  template:
    metadata:
      labels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: webhook}
    spec:
      serviceAccountName: poolkeeper-webhook
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
        - {key: startup-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
        - {key: status-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: webhook}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}$WEBHOOK_USER}
      containers:
        - name: webhook
          image: "$IMAGE"
          args: [webhook$CERTIFICATE_FLAG$PAUSE_FLAG]
          # In a private cluster, the control plane can reach port 10250 but few other ports.
          ports: [{name: https, containerPort: 10250}, {name: metrics, containerPort: 9782}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 10, periodSeconds: 3}
          env: [{name: POOLKEEPER_IMAGE, value: "$IMAGE"}]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
