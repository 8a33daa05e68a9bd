# A real desk instead of the practice desk.
services:
  console:
    environment:
      OPENMIXER_CONSOLE: ${OPENMIXER_CONSOLE:?Set it in .env, such as x32://192.168.1.20}
      BACKLINE_CONSOLE_HEADERS:
    # The name by which it reaches a desk that runs on this machine.
    extra_hosts: ["host.docker.internal:host-gateway"]
