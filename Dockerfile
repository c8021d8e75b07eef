FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir '/source[server,postgres]' \
    && rm -r /source \
    && useradd --create-home reid \
    && install -d -o reid -m 700 /data
USER reid
WORKDIR /data
VOLUME /data
ENV REID_CACHE=/data/models
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["reid"]
CMD ["serve", "--host", "0.0.0.0"]
