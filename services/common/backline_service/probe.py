"""A container's health check: exits with 0 if the process that it holds answers."""

import http.client
import os
import ssl
import sys

TIMEOUT_S = 5


def backend_answers(address: str) -> bool:
    # Imported here, since the gateway's check needs neither.
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check  # type: ignore[attr-defined]
        answer = check(health_pb2.HealthCheckRequest(), timeout=TIMEOUT_S)
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)


def gateway_answers(port: int, *, tls: bool) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
    if tls:
        # The certificate names the public host, and nothing secret is sent.
        unchecked = ssl._create_unverified_context()
        connection = http.client.HTTPSConnection(
            "127.0.0.1", port, timeout=TIMEOUT_S, context=unchecked
        )
    connection.request("GET", "/healthz")
    return connection.getresponse().status == 200


if __name__ == "__main__":
    if socket := os.environ.get("BACKLINE_HEALTH_LISTEN"):
        sys.exit(not backend_answers(socket))
    tls = bool(os.environ.get("BACKLINE_TLS_CERT"))
    sys.exit(not gateway_answers(int(os.environ["BACKLINE_PORT"]), tls=tls))
