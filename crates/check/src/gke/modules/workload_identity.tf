# The workload-identity module, which binds a Kubernetes service account to a Google one.

variable "namespace" { default = "default" }
variable "k8s_sa_name" { default = var.name }
variable "k8s_sa_project_id" { default = var.project_id }
variable "gcp_sa_name" { default = trimsuffix(substr(var.name, 0, 30), "-") }
variable "use_existing_gcp_sa" { default = false }
variable "roles" { default = [] }

locals {
  email = var.use_existing_gcp_sa ? data.google_service_account.cluster_service_account[0].email : google_service_account.cluster_service_account[0].email
}

data "google_service_account" "cluster_service_account" {
  count      = var.use_existing_gcp_sa ? 1 : 0
  project    = var.project_id
  account_id = var.gcp_sa_name
}

resource "google_service_account" "cluster_service_account" {
  count      = var.use_existing_gcp_sa ? 0 : 1
  project    = var.project_id
  account_id = var.gcp_sa_name
}

resource "google_service_account_iam_member" "main" {
  role   = "roles/iam.workloadIdentityUser"
  member = "serviceAccount:${var.k8s_sa_project_id}.svc.id.goog[${var.namespace}/${var.k8s_sa_name}]"
}

resource "google_project_iam_member" "roles" {
  count   = length(var.roles)
  project = var.project_id
  role    = tolist(var.roles)[count.index]
  member  = "serviceAccount:${local.email}"
}

output "gcp_service_account_email" { value = local.email }
output "gcp_service_account_fqn" { value = "serviceAccount:${local.email}" }
output "k8s_service_account_name" { value = var.k8s_sa_name }
output "k8s_service_account_namespace" { value = var.namespace }
