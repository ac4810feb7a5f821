# GKE allows pods with these priority classes only in a namespace that has a quota for them. This
# quota is not meant to limit anything.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: poolkeeper-critical-pods
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}
