FROM python:3.11-slim

WORKDIR /source
COPY pyproject.toml requirements.txt ./
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode -r pyproject.toml --extra server -c requirements.txt
COPY . .
RUN uv pip install --system --no-cache --compile-bytecode --no-deps . \
    && useradd --create-home room \
    && install -d -o room -m 700 /data

USER room
WORKDIR /data
ENV TRADING_ROOM_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["trading-room"]
CMD ["up", "--host", "0.0.0.0"]
