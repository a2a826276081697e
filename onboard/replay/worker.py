"""A forked copy of this process that answers requests in order, while this one goes on.

A pipe holds less than one request. So threads do the waiting at its ends, and neither process stalls the other. An
interrupt then never cuts a message in two, either.
"""

import atexit
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from multiprocessing import get_context
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

from onboard.errors import UserError

Request = TypeVar("Request")
Reply = TypeVar("Reply")
State = TypeVar("State")


def has_second_core() -> bool:
    """Other systems' libraries do not survive a fork."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _messages(pipe: Connection) -> Iterator[bytes]:
    """Up to an empty one, or until the other process has gone."""
    with suppress(EOFError, OSError):
        yield from iter(pipe.recv_bytes, b"")


class _Pickler(pickle.Pickler):
    def __init__(self, file: BytesIO, kept: Sequence[object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._numbers = {id(each): number for number, each in enumerate(kept)}

    def persistent_id(self, part: object) -> int | None:
        return self._numbers.get(id(part))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BytesIO, kept: Sequence[object]) -> None:
        super().__init__(file)
        self._kept = kept

    def persistent_load(self, number: int) -> object:
        return self._kept[number]


class Worker(Generic[Request, Reply, State]):
    def __init__(self, answer: Callable[[Request], Reply], state: Callable[[], State], kept: Sequence[object]) -> None:
        """The copy calls the two functions. Where a request holds any of `kept`, it puts in its own."""
        self.answered = 0  # requests that the copy has finished
        self._kept = kept
        context = get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=self._serve, args=(theirs, answer, state), daemon=True)
        # The copy stays deaf to these: the caller decides how to stop.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            self._process.start()
            atexit.register(self._process.kill)  # if an interrupt keeps `close` from ending it
            theirs.close()
            self._sender, self._replies = ThreadPoolExecutor(1), SimpleQueue[bytes]()
            Thread(target=self._receive, daemon=True).start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def ask(self, request: Request) -> None:
        """It is copied at once, so it may then change."""
        _Pickler(file := BytesIO(), self._kept).dump(request)
        self._sender.submit(self._pipe.send_bytes, file.getbuffer())

    def reply(self) -> Reply:
        """To the oldest request that has had none."""
        if not (message := self._replies.get()):
            self._replies.put(message)
            self._process.join()
            raise UserError(f"the process that shares the work ended early, with status {self._process.exitcode}")
        reply: Reply = pickle.loads(message)
        return reply

    def close(self) -> State | None:
        """Its state after all the requests, unless it has died."""
        self._sender.submit(self._pipe.send_bytes, b"")
        last = b""
        while message := self._replies.get():
            last = message
        self._process.join()
        atexit.unregister(self._process.kill)
        self._sender.shutdown()
        self._pipe.close()
        return None if self._process.exitcode else pickle.loads(last)

    def _receive(self) -> None:
        for message in _messages(self._pipe):
            self._replies.put(message)
            self.answered += 1
        self._replies.put(b"")

    def _serve(self, pipe: Connection, answer: Callable[[Request], Reply], state: Callable[[], State]) -> None:
        self._pipe.close()
        with ThreadPoolExecutor(1) as sender:
            for message in _messages(pipe):
                reply = answer(_Unpickler(BytesIO(message), self._kept).load())
                sender.submit(pipe.send_bytes, pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
            sender.submit(pipe.send_bytes, pickle.dumps(state(), pickle.HIGHEST_PROTOCOL))
