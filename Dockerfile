ARG BUILDER=docker.io/library/golang:1.26

# The builder runs on the host's platform and cross-compiles. It needs Go and CA roots, but no shell.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION=dev
ARG REVISION=unknown
ARG STAMP=github.com/prometheus/common/version
ENV CGO_ENABLED=0 GOARCH=$TARGETARCH \
    GOFLAGS="-trimpath '-ldflags=-s -w -X $STAMP.Version=$VERSION -X $STAMP.Revision=$REVISION'"
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    ["go", "build", "-o", "/lagwatch", "."]
# An empty folder for the state: WORKDIR makes it without a shell.
WORKDIR /state

FROM scratch
LABEL org.opencontainers.image.title=lagwatch org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /usr/share/doc/lagwatch/
COPY --from=build /lagwatch /usr/bin/lagwatch
# A new volume takes the owner of the folder beneath it.
COPY --from=build --chown=65534:65534 /state /var/lib/lagwatch
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/lagwatch
# A number, so that Kubernetes can tell that it is not root.
USER 65534:65534
EXPOSE 9308
ENTRYPOINT ["/usr/bin/lagwatch"]
