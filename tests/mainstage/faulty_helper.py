"""The real helper, on ports that fail at one message: faulty_helper.py FAULT HEX socket FD."""

import os
import signal
import sys

from backline_mainstage.midi.helper import main
from backline_mainstage.midi.ports import SocketPorts
from backline_service.errors import Unavailable


class FaultyPorts(SocketPorts):
    def __init__(self, fault, trigger, api, descriptor):
        super().__init__(int(descriptor))
        self._fault, self._trigger = fault, bytes.fromhex(trigger)

    def send(self, message):
        if message == self._trigger:
            if self._fault == "error":
                raise Unavailable("The port refused it.")
            if self._fault == "die after":
                super().send(message)
            os.kill(os.getpid(), signal.SIGSTOP if self._fault == "freeze" else signal.SIGKILL)
        super().send(message)


main(lambda *_: (FaultyPorts(*sys.argv[1:]), lambda: None))
