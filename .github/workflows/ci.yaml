name: CI

on:
  push:
    branches: [main]
  pull_request:
  # A release runs these first.
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: .ci/use-oldest-rust
      - uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2.8.2
        with:
          shared-key: tests
          # etcd, kube-apiserver and the checkers.
          cache-directories: ~/.cache/gke-operator
          save-if: ${{ github.ref == 'refs/heads/main' }}
      - name: Allow a network namespace without root
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  argocd:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: .ci/use-oldest-rust
      - uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2.8.2
        with:
          shared-key: tests
          # etcd, kube-apiserver and the checkers.
          cache-directories: ~/.cache/gke-operator
          save-if: ${{ github.ref == 'refs/heads/main' }}
      - name: Allow a network namespace without root
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/check-argocd
