ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS base
# LightGBM's wheel links the system's OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

FROM base AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
ENV REQUIRE_CORE=1
WORKDIR /source
COPY requirements/serve.txt requirements/dev.txt requirements/
RUN python -m venv /opt/train \
    && python -m venv --without-pip /opt/lifebelt \
    && /opt/train/bin/pip --python /opt/lifebelt/bin/python install -r requirements/serve.txt
COPY . .
RUN /opt/train/bin/pip wheel --no-deps --wheel-dir /wheel . \
    && /opt/train/bin/pip --python /opt/lifebelt/bin/python install --no-deps /wheel/*.whl \
    && /opt/train/bin/pip install --constraint requirements/dev.txt /wheel/*.whl \
    && mkdir /models \
    && /opt/train/bin/lifebelt train --out /models/model.json

FROM base
COPY --from=build /opt/lifebelt /opt/lifebelt
COPY --from=build /models /models
ENV PATH=/opt/lifebelt/bin:$PATH \
    LIFEBELT_MODEL=/models/model.json \
    LIFEBELT_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s CMD ["python", "-c", "import http.client, os; port = os.environ.get('LIFEBELT_PORT', ''); server = http.client.HTTPConnection('127.0.0.1', int(port) if port.isdigit() else 8000, timeout=2); server.request('GET', '/health'); exit(server.getresponse().status != 200)"]
CMD ["lifebelt", "serve"]
