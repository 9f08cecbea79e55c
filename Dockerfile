FROM python:3.13-slim AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/benchhub && /opt/benchhub/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/benchhub/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --system --create-home --home-dir /var/lib/benchhub benchhub
COPY --from=build /opt/benchhub /opt/benchhub
ENV PATH=/opt/benchhub/bin:$PATH BENCHHUB_HOME=/var/lib/benchhub PYTHONUNBUFFERED=1
USER benchhub
WORKDIR /var/lib/benchhub
EXPOSE 8000
CMD ["benchhub", "serve", "--host", "0.0.0.0"]
