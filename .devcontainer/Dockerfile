# What `.ci/run` needs in order to install the rest.
FROM rust:1.95-bookworm
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN rustup component add clippy rust-src rustfmt \
    && apt-get update \
    && apt-get install --yes --no-install-recommends npm \
    && rm -rf /var/lib/apt/lists/*
