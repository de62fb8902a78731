# From the repository's root:
#   docker build -f examples/deploy/Dockerfile -t duebook-example:1 .
#   docker run -d --stop-timeout 90 -v duebook-state:/var/lib/duebook duebook-example:1
FROM python:3.13-slim

COPY pyproject.toml README.md /usr/src/duebook/
COPY runner /usr/src/duebook/runner
COPY schema /usr/src/duebook/schema
RUN pip install --no-cache-dir "/usr/src/duebook[postgres]"

WORKDIR /app
COPY jobs.yaml ./
COPY examples/crm examples/crm
RUN useradd --uid 1000 duebook \
    && install -d -o duebook /var/lib/duebook /app/examples/data \
    && duebook validate
USER 1000

# Without a volume here, each new container would forget which slots have run.
VOLUME /var/lib/duebook
ENV DUEBOOK_DB=/var/lib/duebook/jobs.db

# No shell in between, so that SIGTERM reaches duebook.
CMD ["duebook", "run", "--watch"]
