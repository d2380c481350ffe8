# One image runs the server and the broker, as one user, so that the broker can read the files that the server writes.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home noisenap \
    && install -d -o noisenap -g noisenap /data /accounts /secrets /https

COPY pyproject.toml README.md /source/
COPY analysis /source/analysis
COPY firmware /source/firmware
COPY server /source/server
RUN pip install --no-cache-dir "/source[cluster]" && rm -rf /source
COPY deploy /deploy

USER noisenap
WORKDIR /data
CMD ["noisenap", "serve"]
