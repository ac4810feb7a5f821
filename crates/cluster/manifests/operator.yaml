apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-operator
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-operator
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [poolkeeper.dev], resources: [pools, nodeconfigs], verbs: [get, list, watch]}
  - {apiGroups: [poolkeeper.dev], resources: [pools/status], verbs: [update]}
  - {apiGroups: [poolkeeper.dev], resources: [poolrevisions], verbs: [list, watch, create, delete]}
  - {apiGroups: [poolkeeper.dev], resources: [nodestates], verbs: [list, watch, create, update, delete]}
  # For scans and remediations. On OpenShift, a remediation is based on the pool's KubeletConfig.
  - {apiGroups: [poolkeeper.dev], resources: [compliancescans], verbs: [list, watch]}
  - {apiGroups: [poolkeeper.dev], resources: [compliancescans/status], verbs: [update]}
  - {apiGroups: [poolkeeper.dev], resources: [nodeconfigs], verbs: [create, update, delete]}
  - {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [get]}
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [kubeletconfigs, machineconfigs, machineconfigpools]
    verbs: [get, list]
  # The operator cordons and drains nodes.
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # The operator confirms that a kubelet is running.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-operator
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-operator}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-operator
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, update, patch]}
  # The kubelet serves an agent's log, so reading it proves that the API server reaches the kubelet.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-operator
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolkeeper-operator}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolkeeper-operator
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: operator}
    spec:
      serviceAccountName: poolkeeper-operator
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: startup-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
        - {key: status-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: operator}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: "$IMAGE"
          args: [operator]
          ports: [{name: metrics, containerPort: 9780}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 10, periodSeconds: 3}
          env: [{name: POOLKEEPER_IMAGE, value: "$IMAGE"}]
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
