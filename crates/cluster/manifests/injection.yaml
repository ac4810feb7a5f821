apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: poolkeeper
  labels: {app.kubernetes.io/name: poolkeeper}
  annotations: { $CA_ANNOTATION }
webhooks:
  - name: wait.poolkeeper.dev
    clientConfig: {service: {name: poolkeeper-webhook, namespace: "$NAMESPACE", path: /wait}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {poolkeeper.dev/wait: gcp-token}}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    # If a later webhook adds an init container, poolkeeper moves its own back to the front.
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 10
---
# The webhook reads the agents' pods to learn whether nodes can pull poolkeeper's image.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-injection
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-injection
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolkeeper-injection}
subjects: [{kind: ServiceAccount, name: poolkeeper-webhook, namespace: "$NAMESPACE"}]
