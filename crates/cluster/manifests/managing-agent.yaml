apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-managing-agent
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-managing-agent
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [poolkeeper.dev], resources: [nodestates], verbs: [get, list, watch]}
  # The admission policy poolkeeper-own-node-only limits this to the agent's own node.
  - {apiGroups: [poolkeeper.dev], resources: [nodestates/status], verbs: [update]}
  - {apiGroups: [""], resources: [nodes, nodes/configz], verbs: [get]}
  # The agent checks that each request comes from a Pool that manages the node, and reads the revision.
  - {apiGroups: [poolkeeper.dev], resources: [pools, poolrevisions], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-managing-agent
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-managing-agent}
subjects: [{kind: ServiceAccount, name: poolkeeper-managing-agent, namespace: "$NAMESPACE"}]
---
# This agent replaces the observing agent. Both use the same host port, so they never run together.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: poolkeeper-managing-agent
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: agent, poolkeeper.dev/agent: managing}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: agent, poolkeeper.dev/agent: managing}
    spec:
      serviceAccountName: poolkeeper-managing-agent
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux, $OPT_IN: manage}
      tolerations: [{operator: Exists}]
      hostPID: true
      hostNetwork: true
      containers:
        - name: agent
          image: "$IMAGE"
          args: [agent, --node=$(NODE_NAME)]
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          ports: [{name: metrics, containerPort: 9781}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 30, periodSeconds: 60}
          resources:
            requests: {cpu: 5m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext: {privileged: true, runAsUser: 0, readOnlyRootFilesystem: true}
          volumeMounts: [{name: host, mountPath: /host, mountPropagation: HostToContainer}]
      volumes: [{name: host, hostPath: {path: /}}]
