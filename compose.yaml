# See docs/deployment.md.
services:
  database:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: reid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [database:/var/lib/postgresql/data]
    shm_size: 1g
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, reid]
      interval: 5s
    restart: unless-stopped

  reid:
    build: .
    environment:
      REID_GALLERY: postgresql://reid@database/reid
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [data:/data]
    ports: [127.0.0.1:8000:8000]
    depends_on:
      database: {condition: service_healthy}
    restart: unless-stopped

volumes:
  data:
  database:
