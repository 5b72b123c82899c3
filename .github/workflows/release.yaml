name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    # Naming it turns on pipefail.
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(yq .appVersion deploy/helm/gke-operator/Chart.yaml)"

  check:
    needs: version
    uses: ./.github/workflows/ci.yaml

  # Each on its own architecture, so that the image is run before it is published.
  linux:
    needs: version
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - name: Build the image, and take the binary from it
        run: |
          docker build --tag "gke-operator:$ARCH" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --label "org.opencontainers.image.version=${GITHUB_REF_NAME#v}" .
          docker run --name smoke "gke-operator:$ARCH" crds >/dev/null
          docker cp smoke:/gke-operator gke-operator
          sudo tools/release/check-resolver gke-operator
          tools/release/archive gke-operator "linux-$ARCH" out/dist
          docker save --output "out/image-$ARCH.tar" "gke-operator:$ARCH"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: linux-${{ matrix.arch }}
          path: out

  macos:
    needs: version
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - run: .ci/use-oldest-rust --target aarch64-apple-darwin,x86_64-apple-darwin
      - name: Build the binaries
        run: |
          cargo build --release --locked --bin gke-operator --target={aarch64,x86_64}-apple-darwin
          target/aarch64-apple-darwin/release/gke-operator crds >/dev/null
          tools/release/archive target/aarch64-apple-darwin/release/gke-operator darwin-arm64 out/dist
          tools/release/archive target/x86_64-apple-darwin/release/gke-operator darwin-amd64 out/dist
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with: {name: macos, path: out}

  publish:
    needs: [check, linux, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # the release
      packages: write # the image and the chart
      id-token: write # signing with the workflow's identity
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: {path: out, merge-multiple: true}
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
      - name: Install the tools
        run: |
          .ci/use-oldest-rust
          .ci/install-tools >>"$GITHUB_PATH"
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: |
          for arch in amd64 arm64; do
            docker load --input "out/image-$arch.tar"
            docker tag "gke-operator:$arch" "$IMAGE:$VERSION-$arch"
            docker push "$IMAGE:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION"-{amd64,arm64}
          digest=$(docker buildx imagetools inspect "$IMAGE:$VERSION" --format '{{json .Manifest}}' | jq --raw-output .digest)
          echo "DIGEST=$digest" >>"$GITHUB_ENV"
      - name: Assemble the files
        run: tools/release/assemble out/dist "$IMAGE@$DIGEST" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/v$VERSION"
      - name: Publish the chart, and sign
        run: |
          helm push "out/dist/gke-operator-$VERSION.tgz" "oci://$IMAGE/charts" 2>&1 | tee pushed
          cosign sign --yes "$IMAGE/charts/gke-operator@$(sed -n 's/^Digest: //p' pushed)"
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          cosign attest --yes --type spdxjson --predicate out/dist/sbom.spdx.json "$IMAGE@$DIGEST"
          cosign sign-blob --yes --bundle out/dist/checksums.sigstore.json out/dist/checksums.txt
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [[ $VERSION == *-* ]]; then prerelease=true; else prerelease=false; fi
          gh release create "v$VERSION" --verify-tag --generate-notes --prerelease="$prerelease" out/dist/*
