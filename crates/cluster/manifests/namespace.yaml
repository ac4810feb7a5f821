apiVersion: v1
kind: Namespace
metadata:
  name: "$NAMESPACE"
  labels:
    app.kubernetes.io/name: poolkeeper
    # The agents need this level, because they use the host's network and files.
    pod-security.kubernetes.io/enforce: privileged
