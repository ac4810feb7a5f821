apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-agent
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-agent
  labels: {app.kubernetes.io/name: poolkeeper}
rules:
  - {apiGroups: [poolkeeper.dev], resources: [nodestates], verbs: [get, list, watch]}
  # The admission policy poolkeeper-own-node-only limits this to the agent's own node.
  - {apiGroups: [poolkeeper.dev], resources: [nodestates/status], verbs: [update]}
  # The agent finds its node's kubelet, and reads that kubelet's running configuration.
  - {apiGroups: [""], resources: [nodes, nodes/configz], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-agent
  labels: {app.kubernetes.io/name: poolkeeper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolkeeper-agent}
subjects: [{kind: ServiceAccount, name: poolkeeper-agent, namespace: "$NAMESPACE"}]
---
# This agent only reads. It is not root, so it cannot use the host's sockets or read the host's keys.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: poolkeeper-agent
  namespace: "$NAMESPACE"
  labels: {app.kubernetes.io/name: poolkeeper}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: poolkeeper, app.kubernetes.io/component: agent}
    spec:
      serviceAccountName: poolkeeper-agent
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      affinity: { $NOT_OPTED_IN }
      tolerations: [{operator: Exists}]
      # The agent must be able to report from a node whose pod network does not work.
      hostNetwork: true
      securityContext:
        runAsNonRoot: true
        # The agent has its own user id, because /proc lets it inspect any process of the same user.
        runAsUser: 60781
        runAsGroup: 60781
        # The groups that can read the journal: adm, and systemd-journal where its id is fixed.
        supplementalGroups: [4, 190]
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: "$IMAGE"
          args: [agent, --observe, --node=$(NODE_NAME)]
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          ports: [{name: metrics, containerPort: 9781}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 30, periodSeconds: 60}
          resources:
            requests: {cpu: 5m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # The host's root is not mounted whole, because nested mounts such as /tmp would stay writable.
          volumeMounts:
            - {name: etc, mountPath: /host/etc, readOnly: true}
            - {name: usr, mountPath: /host/usr, readOnly: true}
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: run-log, mountPath: /host/run/log, readOnly: true}
            - {name: var-log, mountPath: /host/var/log, readOnly: true}
            # Without mount propagation, this mount would stop pods' volumes from being unmounted.
            - {name: kubelet, mountPath: /host/var/lib/kubelet, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - {name: etc, hostPath: {path: /etc}}
        - {name: usr, hostPath: {path: /usr}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: run-log, hostPath: {path: /run/log}}
        - {name: var-log, hostPath: {path: /var/log}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
