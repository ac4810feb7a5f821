apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-growth
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  # The operator publishes the faults that the agents diagnose.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  # The operator reads which machines the autoscalers requested, and why they did not become nodes.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [get]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims, nodepools], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list]}
  # The operator uses this only for a Pool that sets brake.stopEngine.
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [patch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-growth
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-growth}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
