variable "control_plane_range" {
  type    = string
  default = "172.17.0.0/28"
}

resource "google_container_cluster" "shop" {
  name               = "shop"
  location           = "europe-west4-a"
  initial_node_count = 1

  ip_allocation_policy {}

  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = var.control_plane_range
  }
}

resource "google_container_node_pool" "untrusted" {
  name       = "untrusted"
  cluster    = google_container_cluster.shop.id
  node_count = 2

  node_config {
    machine_type = "n2-standard-4"
    image_type   = "COS_CONTAINERD"

    sandbox_config {
      type = "GVISOR"
    }
  }
}
