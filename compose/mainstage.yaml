# Real MainStage. Containers have no CoreMIDI, so its service runs on the Mac: see docs/guide/mainstage.md.
x-native: &native
  environment:
    BACKLINE_SERVICE_TOKEN: ${BACKLINE_SERVICE_TOKEN:?Set it in .env to the LaunchAgent's token}
    BACKLINE_BACKENDS: "console=console:50051,\
      mainstage=${MAINSTAGE_ADDRESS:-host.docker.internal:8751},\
      opendaw=opendaw:50051,stems=stems:50051,corpus=corpus:50051,show=show:50051,\
      player=${PLAYER_ADDRESS:-player:50051}"

services:
  gateway: *native
  show: *native
  mainstage:
    profiles: [simulator]
