"""Carries calls to the fake GIS and answers back on virtual time, with losses and delays."""

from collections.abc import Callable
from functools import partial

from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.replies import Failure
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.virtual.chance import Chance, Mishap
from gisrelay.simulations.virtual.scheduler import Scheduler

_LATENCY_SECONDS = 0.05
_LONGEST_DELAY_TIMEOUTS = 100


class Network:
    """The virtual network. While `outage` is set, each call gets that answer instead of GIS's."""

    def __init__(
        self, scheduler: Scheduler, chance: Chance, gis: FakeGis, timeout_seconds: float
    ) -> None:
        self.outage: Answer | None = None
        self._scheduler = scheduler
        self._chance = chance
        self._gis = gis
        self._timeout_seconds = timeout_seconds
        self._last_answer: Answer | None = None

    def carry(self, call: Call, answered: Callable[[Answer], None]) -> None:
        """Begin a call. `answered` is called exactly once, and within the timeout."""
        after, chance = self._scheduler.after, self._chance
        if self.outage:
            after(self._latency(), partial(answered, self.outage))
            return
        deadline = self._scheduler.time + self._timeout_seconds
        timed_out = partial(answered, Answer(failure=Failure.TIMEOUT))

        def arrive(*, awaited: bool) -> None:
            answer = self._ask(call)
            left = deadline - self._scheduler.time
            delay = self._delay(Mishap.DELAY_ANSWER)
            if not awaited:
                return
            if answer is None or chance.strikes(Mishap.DROP_ANSWER) or delay >= left:
                after(left, timed_out)
            else:
                after(delay, partial(answered, self._perhaps_stale(answer)))

        if chance.strikes(Mishap.DROP_REQUEST):
            after(self._timeout_seconds, timed_out)
            return
        delay = self._delay(Mishap.DELAY_REQUEST)
        after(delay, partial(arrive, awaited=delay < self._timeout_seconds))
        if delay >= self._timeout_seconds:
            after(self._timeout_seconds, timed_out)

    def call(self, call: Call) -> Answer:
        """Make a call, and let virtual time pass until its answer. This is the `Transport` port."""
        answers: list[Answer] = []
        self.carry(call, answers.append)
        self._scheduler.run(None, until=lambda: answers)
        return answers[0]

    def close(self) -> None:
        """Do nothing, since there is no connection to close."""

    def _ask(self, call: Call) -> Answer | None:
        headers = {name.lower(): value for name, value in call.headers.items()}
        request = (call.method, call.path, headers | {"soapaction": call.action}, call.body)
        response = self._gis.handle(*request)
        # A refusal follows from the request, so a copy would meet the same.
        if not response.refusal and self._chance.strikes(Mishap.REPEAT_REQUEST):
            self._gis.handle(*request)
        if response.silent:
            return None
        if response.status is None:
            return Answer(failure=Failure.BROKEN)
        return Answer(response.status, response.body, headers=response.headers)

    def _perhaps_stale(self, answer: Answer) -> Answer:
        """Return the answer or, as a faulty cache might, an earlier success in its place."""
        earlier = self._last_answer
        if answer.status == 200:
            self._last_answer = answer
        return earlier if earlier and self._chance.strikes(Mishap.REPEAT_ANSWER) else answer

    def _latency(self) -> float:
        return _LATENCY_SECONDS * (0.2 + self._chance.random.random())

    def _delay(self, mishap: Mishap) -> float:
        if not self._chance.strikes(mishap):
            return min(self._latency(), self._timeout_seconds / 4)
        return self._timeout_seconds * _LONGEST_DELAY_TIMEOUTS * self._chance.random.random() ** 6
