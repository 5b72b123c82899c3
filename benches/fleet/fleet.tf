# The fleet of fleet.rs, with pools as resources of their own, as the provider's manual advises.
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "url" { type = string }
variable "token" { type = string }
variable "clusters" { type = number }

provider "google" {
  project                   = "fleet-0"
  access_token              = var.token
  container_custom_endpoint = "${var.url}/v1/"
  compute_custom_endpoint   = "${var.url}/compute/v1/"
}

resource "google_container_cluster" "fleet" {
  count                    = var.clusters
  name                     = format("c%04d", count.index)
  location                 = "us-east4"
  min_master_version       = "1.32"
  initial_node_count       = 1
  remove_default_node_pool = true
  resource_labels          = { team = "platform" }

  release_channel { channel = "REGULAR" }
  workload_identity_config { workload_pool = "fleet-0.svc.id.goog" }
}

resource "google_container_node_pool" "system" {
  count      = var.clusters
  name       = "system"
  cluster    = google_container_cluster.fleet[count.index].id
  node_count = 1

  node_config { machine_type = "n2-standard-4" }
}

resource "google_container_node_pool" "autoscaled" {
  count              = var.clusters * 2
  name               = ["general", "batch"][count.index % 2]
  cluster            = google_container_cluster.fleet[floor(count.index / 2)].id
  initial_node_count = 1

  node_config { machine_type = "n2-standard-4" }
  autoscaling {
    min_node_count = 1
    max_node_count = 8
  }
}
