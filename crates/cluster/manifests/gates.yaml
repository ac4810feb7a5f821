# This service account has no permissions and no image pull secret, so a probe pod pulls its image
# with only the node's identity.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-probe
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
automountServiceAccountToken: false
---
# This namespace allows privileged pods, for the agent. The operator must not be able to create one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-harmless-probes
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "$NAMESPACE"}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == "system:serviceaccount:$NAMESPACE:poolkeeper-operator"
  validations:
    - expression: >-
        object.spec.serviceAccountName == "poolkeeper-probe" &&
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
        !object.spec.?hostIPC.orValue(false) &&
        object.spec.?volumes.orValue([]).all(it, !has(it.hostPath)) &&
        (object.spec.containers + object.spec.?initContainers.orValue([])).all(it,
          !it.?securityContext.?privileged.orValue(false) &&
          size(it.?securityContext.?capabilities.?add.orValue([])) == 0)
      message: the operator is allowed to create only unprivileged probes
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-harmless-probes
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-harmless-probes
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-gates
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
  # The operator reads events, because only an event says why a pod's sandbox does not start.
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-gates
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-gates}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-gates
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-gates
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolkeeper-gates}
subjects: [{kind: ServiceAccount, name: poolkeeper-operator, namespace: "$NAMESPACE"}]
