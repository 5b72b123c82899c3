# BUILD_IMAGE needs Rust, a C compiler, a static libc and CA roots. The binary is static, so RUNTIME_IMAGE needs nothing.
ARG BUILD_IMAGE=rust:1.95.0-bookworm@sha256:6258907abe69656e41cd992e0b705cdcfabcbbe3db374f92ed2d47121282d4a1
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# Naming the target keeps crt-static away from procedural macros, which cannot be static.
RUN target="$(rustc --print host-tuple)" \
    && RUSTFLAGS='-C target-feature=+crt-static' cargo build --release --locked --bin gke-operator --target "$target" \
    && mkdir -p /out/etc/ssl/certs \
    && cp "target/$target/release/gke-operator" /out/ \
    && cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=gke-operator org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /out/ /
COPY LICENSE /
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/gke-operator"]
CMD ["run"]
