# Any image with Python 3.15 will do, if it has the glibc 2.39 that orjson's wheel needs.
ARG BASE=python:3.15-slim

FROM ${BASE} AS build
RUN python -m venv /opt/lossd
WORKDIR /source
COPY requirements/run.txt requirements/fast.txt requirements/
RUN /opt/lossd/bin/pip install --no-cache-dir --only-binary :all: -r requirements/run.txt -r requirements/fast.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
RUN /opt/lossd/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
COPY --from=build /opt/lossd /opt/lossd
ENV PATH=/opt/lossd/bin:$PATH LOSSD_HOST=0.0.0.0 LOSSD_PORT=8000
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['LOSSD_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["lossd"]
CMD ["serve"]
