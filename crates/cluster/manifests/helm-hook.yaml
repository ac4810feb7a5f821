# Before Helm deletes the agents, they must remove poolkeeper's systemd units from the hosts. This
# hook asks them to. It uses the operator's service account, with extra permissions for that time.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-uninstall
  labels: {app.kubernetes.io/name: poolkeeper}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [poolkeeper-operator], verbs: [list, delete]}
  - {apiGroups: [poolkeeper.dev], resources: [nodestates], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-uninstall
  labels: {app.kubernetes.io/name: poolkeeper}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-uninstall}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: poolkeeper-uninstall
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      labels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: uninstall}
    spec:
      restartPolicy: Never
      serviceAccountName: poolkeeper-operator
      nodeSelector: {kubernetes.io/os: linux}
      # The cluster's only node may be one that poolkeeper has cordoned or tainted.
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
        - {key: startup-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
        - {key: status-taint.cluster-autoscaler.kubernetes.io/poolkeeper, operator: Exists}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: uninstall
          image: "$IMAGE"
          args: [uninstall, --nodes-only, --timeout=2m]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
