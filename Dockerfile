FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
ARG TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /errand ./cmd/errand

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation fonts-noto-cjk tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --create-home --home-dir /var/lib/errand errand
COPY --from=build /errand /usr/bin/errand
USER errand
ENV ERRAND_HOME=/var/lib/errand
VOLUME /var/lib/errand
# tini reaps the processes that Chromium leaves behind.
ENTRYPOINT ["tini", "--", "errand"]
CMD ["serve", "--listen", "0.0.0.0:7717"]
