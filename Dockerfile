# docker build --target cpu --tag imgmean:cpu .
# docker build --target cuda --tag imgmean:cuda .

FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/imgmean UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# The dependencies come first, so that a change to the code does not download them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra formats --no-install-project

FROM build AS build-cuda
# cuda12 for drivers before 580. Its wheels bring the CUDA libraries, and the host the driver.
ARG EXTRA=cuda13
RUN uv sync --locked --no-dev --extra formats --no-install-project --extra "$EXTRA"
COPY . .
RUN uv sync --locked --no-dev --extra formats --no-editable --extra "$EXTRA"

FROM build AS build-cpu
COPY . .
RUN uv sync --locked --no-dev --extra formats --no-editable

FROM python:3.12-slim-bookworm AS runtime
# Debian keeps only the latest tini, so its version is not pinned. The base has no bytecode for the
# standard library. Whichever user runs the service makes its own state folder in /var/lib/imgmean.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q -x /test /usr/local/lib/python3.12 \
    && useradd --uid 10001 --user-group --home-dir /tmp --shell /usr/sbin/nologin imgmean \
    && install -d -o imgmean -g imgmean /data \
    && install -d -m 1777 /var/lib/imgmean
ENV PATH=/opt/imgmean/bin:$PATH \
    HOME=/tmp \
    IMGMEAN_HOST=0.0.0.0 \
    IMGMEAN_PORT=8000 \
    IMGMEAN_ROOT=/data \
    IMGMEAN_STATE=/var/lib/imgmean/state
USER 10001:10001
WORKDIR /data
EXPOSE 8000
# For `serve`. A worker listens on no port: run it with --no-healthcheck. -I keeps /data off sys.path.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python", "-I", "-c", \
    "import http.client, os, sys; api = http.client.HTTPConnection('127.0.0.1', int(os.environ['IMGMEAN_PORT'])); api.request('GET', '/readyz'); sys.exit(api.getresponse().status != 200)"]
# tini reaps orphans, and passes SIGTERM to imgmean alone, which hands its work back.
ENTRYPOINT ["tini", "--", "imgmean"]
CMD ["serve"]

FROM runtime AS cuda
# Some clusters mount the driver in /usr/local/nvidia, and do not tell the loader.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY --from=build-cuda /opt/imgmean /opt/imgmean

# The last target is the default.
FROM runtime AS cpu
COPY --from=build-cpu /opt/imgmean /opt/imgmean
