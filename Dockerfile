# The image for `samovar messaging|aggregate|events kubernetes`: the Debian package, and no compiler.
#
#     docker build --tag samovar .

FROM rust:1.95-bookworm AS build
RUN rustup component add rust-src
WORKDIR /samovar
COPY . .
RUN packaging/deb.sh

FROM debian:bookworm-slim
RUN --mount=from=build,source=/samovar/target/debian,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /packages/samovar_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home samovar
USER 10001
WORKDIR /home/samovar
ENTRYPOINT ["samovar"]
CMD ["--help"]
