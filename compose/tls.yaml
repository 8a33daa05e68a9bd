# HTTPS from your own certificate. User 1000 must be able to read both files.
services:
  gateway:
    environment:
      BACKLINE_TLS_CERT: /tls/cert.pem
      BACKLINE_TLS_KEY: /tls/key.pem
    volumes:
      - ${BACKLINE_TLS_CERT:?Set it in .env}:/tls/cert.pem:ro
      - ${BACKLINE_TLS_KEY:?Set it in .env}:/tls/key.pem:ro
