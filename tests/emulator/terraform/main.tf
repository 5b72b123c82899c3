terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "url" { type = string }
variable "token" { type = string }
variable "kubernetes_version" { type = string }

provider "google" {
  project                   = "demo"
  access_token              = var.token
  container_custom_endpoint = "${var.url}/v1/"
  compute_custom_endpoint   = "${var.url}/compute/v1/"
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1"
  min_master_version       = var.kubernetes_version
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  resource_labels          = { team = "platform" }

  release_channel { channel = "REGULAR" }
  workload_identity_config { workload_pool = "demo.svc.id.goog" }
  maintenance_policy {
    daily_maintenance_window { start_time = "03:00" }
  }
}

resource "google_container_node_pool" "workers" {
  name       = "workers"
  cluster    = google_container_cluster.main.id
  version    = var.kubernetes_version
  node_count = 2

  node_config {
    machine_type = "n2-standard-4"
    labels       = { role = "worker" }
  }
}
