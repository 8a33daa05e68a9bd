"""The player: sound and the foot switch, in a service that outlives a crash of any other."""

import backline_service
