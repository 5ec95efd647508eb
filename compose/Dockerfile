# Build from the repository's root: docker build -f compose/Dockerfile --target full .
# `core` fetches over HTTP and ranks with BM25. `full` adds Chromium and the models.

FROM python:3.11-slim-bookworm AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /dist /source


FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_ROOT_USER_ACTION=ignore \
    PYTHONUNBUFFERED=1 \
    FETCHYARD_HOME=/data
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home fetchyard \
    && install -d -o fetchyard -g fetchyard /data /home/fetchyard/.cache
COPY constraints.txt compose/healthcheck.py /opt/fetchyard/
WORKDIR /home/fetchyard
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "/opt/fetchyard/healthcheck.py", "api", "8000"]
ENTRYPOINT ["fetchyard"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]


FROM base AS core
RUN --mount=from=wheel,source=/dist,target=/dist \
    pip install --constraint /opt/fetchyard/constraints.txt "$(echo /dist/*.whl)[telemetry,flower]"
USER 10001


FROM base AS full
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fonts-liberation fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
# The usual torch brings several GB of CUDA libraries.
RUN pip install --constraint /opt/fetchyard/constraints.txt --no-deps \
    --index-url https://download.pytorch.org/whl/cpu torch
RUN --mount=from=wheel,source=/dist,target=/dist \
    pip install --constraint /opt/fetchyard/constraints.txt "$(echo /dist/*.whl)[all]"
USER 10001
