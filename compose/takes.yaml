# A folder of this machine, such as the desk's recordings, that tools may read as /takes.
x-takes: &takes
  environment: {BACKLINE_ALLOW: /takes}
  volumes: ["${TAKES_FOLDER:?Set it in .env}:/takes:ro"]

services:
  gateway: *takes
  opendaw: *takes
  stems: *takes
  show: *takes
  player: *takes
