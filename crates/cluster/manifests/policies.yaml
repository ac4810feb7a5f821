# Agents share a service account, so RBAC cannot tell them apart. Each agent's token names its node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-own-node-only
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [poolkeeper.dev]
        apiVersions: ["*"]
        operations: ["*"]
        resources: [nodestates, nodestates/status]
  matchConditions:
    - name: is-an-agent
      expression: >-
        request.userInfo.username in [
          "system:serviceaccount:$NAMESPACE:poolkeeper-agent",
          "system:serviceaccount:$NAMESPACE:poolkeeper-managing-agent"]
  validations:
    - expression: >-
        has(request.userInfo.extra) &&
        "authentication.kubernetes.io/node-name" in request.userInfo.extra &&
        request.userInfo.extra["authentication.kubernetes.io/node-name"] == [request.name]
      message: an agent can write only the NodeState of the node that its token is bound to
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-own-node-only
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-own-node-only
  validationActions: [Deny]
---
# This is an admission policy, because a rule in the CRD's schema cannot read the kubelet settings.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-immutable-revisions
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [poolkeeper.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [poolrevisions]
  validations:
    - expression: dyn(object).spec == dyn(oldObject).spec
      message: a PoolRevision never changes; edit a NodeConfig instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-immutable-revisions
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-immutable-revisions
  validationActions: [Deny]
---
# Labels put a node in a Pool and allow the managing agent on it. Karpenter and Cluster API copy the
# labels of their own objects to the Node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-operator-sets-no-label
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
      - {apiGroups: [karpenter.sh], apiVersions: ["*"], operations: [UPDATE], resources: [nodepools]}
      - {apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [machines]}
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == "system:serviceaccount:$NAMESPACE:poolkeeper-operator"
  validations:
    - expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        dyn(object).?spec.?template == dyn(oldObject).?spec.?template
      message: the operator is not allowed to change node labels
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-operator-sets-no-label
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-operator-sets-no-label
  validationActions: [Deny]
---
# The NodeRestriction admission plugin enforces the same rule, but a cluster may have it disabled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-no-node-opts-itself-in
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector: {matchLabels: {$OPT_IN: manage}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: is-a-kubelet
      expression: request.userInfo.username.startsWith("system:node:")
  validations:
    - expression: >-
        oldObject != null && oldObject.metadata.?labels[?"$OPT_IN"].orValue("") == "manage"
      message: a kubelet is not allowed to set $OPT_IN
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-no-node-opts-itself-in
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-no-node-opts-itself-in
  validationActions: [Deny]
