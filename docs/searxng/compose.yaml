# A private SearXNG for pacfetch, at http://localhost:8888. Untested: see ../services.md.
services:
  searxng:
    image: docker.io/searxng/searxng:latest
    restart: unless-stopped
    ports:
      - 127.0.0.1:8888:8080
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:?set SEARXNG_SECRET to a random string}
    volumes:
      - ./settings.yml:/etc/searxng/settings.yml:ro
