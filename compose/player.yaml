# Real playback. Containers have no audio device, so the player runs on this machine, and the
# workspace is a folder that both can read: see docs/guide/stage.md.
x-native: &native
  environment:
    BACKLINE_SERVICE_TOKEN: ${BACKLINE_SERVICE_TOKEN:?Set it in .env, and give the player the same}
    BACKLINE_BACKENDS: "console=console:50051,mainstage=${MAINSTAGE_ADDRESS:-mainstage:50051},\
      opendaw=opendaw:50051,stems=stems:50051,corpus=corpus:50051,show=show:50051,\
      player=${PLAYER_ADDRESS:?Set it in .env to host.docker.internal:8752}"
  extra_hosts: ["host.docker.internal:host-gateway"]

services:
  gateway: *native
  show: *native
  player:
    profiles: [simulator]

volumes:
  workspace:
    name: backline-folder
    driver_opts:
      type: none
      o: bind
      device: ${WORKSPACE_FOLDER:?Set it in .env to a whole path}
