# Build from the root of the checkout: docker build -f deploy/Dockerfile -t weathermcp .
FROM python:3.11-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt

COPY pyproject.toml README.md LICENSE /src/
COPY weathermcp /src/weathermcp
COPY tools /src/tools
COPY templates /src/templates
RUN pip install --no-cache-dir --no-deps /src

RUN useradd --system weathermcp && install -d -m 700 -o weathermcp /data
USER weathermcp
ENV WEATHERMCP_HOME=/data
VOLUME /data
EXPOSE 8000

ENTRYPOINT ["weathermcp"]
CMD ["serve", "--host", "0.0.0.0"]
