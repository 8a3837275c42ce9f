"""A ready `before` hook."""

import math
import threading
import time
from collections import deque

from nbagent.core.calls import Deny, ToolCall
from nbagent.core.errors import NbagentError
from nbagent.core.wording import plural


class RateLimit:
    """Lets `calls` calls through in any `per` seconds, or in all. Agents may share one."""

    def __init__(self, calls: int, per: float | None = None) -> None:
        if type(calls) is not int or calls < 0:
            raise NbagentError(f"RateLimit needs a whole number of calls from 0 up, not {calls!r}.")
        if per is not None and not (isinstance(per, int | float) and 0 < per < math.inf):
            raise NbagentError(f"RateLimit's per is a number of seconds above 0, not {per!r}.")
        self._calls, self._per = calls, per
        self._times: deque[float] = deque(maxlen=calls)
        self._lock = threading.Lock()

    def __call__(self, call: ToolCall) -> Deny | None:
        with self._lock:
            now, times = time.monotonic(), self._times
            if len(times) < self._calls or (self._per and times and now - times[0] >= self._per):
                times.append(now)
                return None
        span = f"every {self._per:g} s" if self._per else "in all"
        return Deny(f"The rate limit of {plural(self._calls, 'call')} {span} is used up.")
