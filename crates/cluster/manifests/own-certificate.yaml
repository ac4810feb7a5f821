# The webhook fills in this Secret, so it needs no permission to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  name: poolkeeper-webhook-tls
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
---
# RBAC cannot limit a permission to one field. If the webhook could change its own rules or address,
# it could see any object.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-only-the-ca-bundle
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  matchConditions:
    - name: is-the-webhook
      expression: request.userInfo.username == "system:serviceaccount:$NAMESPACE:poolkeeper-webhook"
  validations:
    - expression: >-
        ["labels", "annotations", "finalizers", "ownerReferences"].all(field,
          dyn(object.metadata)[?field] == dyn(oldObject.metadata)[?field]) &&
        object.webhooks.map(hook, hook.name) == oldObject.webhooks.map(hook, hook.name) &&
        object.webhooks.all(hook, oldObject.webhooks.exists(old,
          size(dyn(hook)) == size(dyn(old)) &&
          dyn(old).all(field, field == "clientConfig" || dyn(hook)[?field] == dyn(old)[?field]) &&
          hook.clientConfig.?service == old.clientConfig.?service &&
          hook.clientConfig.?url == old.clientConfig.?url))
      message: the webhook is allowed to change only its CA bundle
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-only-the-ca-bundle
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  policyName: poolkeeper-only-the-ca-bundle
  validationActions: [Deny]
