name: shop
nodePools:
- config:
    machineType: e2-medium
    oauthScopes:
    - https://www.googleapis.com/auth/cloud-platform
    serviceAccount: shop-nodes@example.iam.gserviceaccount.com
  name: web
- autoscaling:
    autoprovisioned: true
    enabled: true
    maxNodeCount: 1000
  config:
    machineType: e2-highmem-4
    oauthScopes:
    - https://www.googleapis.com/auth/logging.write
    - https://www.googleapis.com/auth/monitoring
    serviceAccount: default
  name: nap-e2-highmem-4-1x7k2m9q
