# Patched one field at a time, and caught before the last patch.
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: hardened-workers
spec:
  machineConfigPoolSelector:
    matchLabels:
      pools.operator.machineconfiguration.openshift.io/worker: ""
  kubeletConfig:
    evictionSoft:
      memory.available: 500Mi
      nodefs.available: 10%
    evictionSoftGracePeriod:
      memory.available: 1m30s
