"""Everything that relies on the private names of SCOOP 0.7.2.0.

SCOOP's broker hands out the tasks, and its controller runs them in the workers. What changes is
the wiring: stock SCOOP listens on every interface and unpickles what any peer sends, so here the
broker listens on two Unix sockets that only the user can open, and the workers on nothing.
"""

import logging
import pickle
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import scoop
import zmq
from scoop import _control, _types, futures, shared
from scoop._comm.scoopzmq import ZMQCommunicator
from scoop.broker import brokerzmq

_ORIGIN = b"origin"
_ROOT_ID = (-1, 0)  # the parent of the future that runs the user's script

# A new broker would reconfigure logging, and so close the handlers of the whole program.
_silent_logger = logging.Logger("scoop", logging.CRITICAL)
_silent_logger.addHandler(logging.NullHandler())
brokerzmq.utils = SimpleNamespace(initLogging=lambda *_, **__: _silent_logger)


def _poll(self: Any, timeout: float) -> list[Any]:
    """SCOOP's own version can mistake a broadcast for a task, and then waits for it for ever."""
    self.pumpInfoSocket()
    return [socket for socket, _ in self.poller.poll(timeout) if socket is not self.infoSocket]


ZMQCommunicator._poll = _poll  # on the class, for the workers of `python -m scoop` too


class Origin:
    """A broker on a thread of this process, and the connection that feeds it tasks.

    SCOOP's own origin would take over the main thread, evaluate too, and allow only one pool.
    """

    def __init__(self, task_path: str, info_path: str) -> None:
        self._broker = broker = brokerzmq.Broker("inproc://tasks", "inproc://info")
        # Otherwise a message for a dead worker raises, and ends the broker.
        broker.task_socket.setsockopt(zmq.ROUTER_MANDATORY, 0)
        broker.task_socket.bind(f"ipc://{task_path}")
        broker.info_socket.bind(f"ipc://{info_path}")
        self._socket = broker.context.socket(zmq.DEALER)
        self._socket.hwm, self._socket.identity = 0, _ORIGIN
        self._socket.connect("inproc://tasks")
        threading.Thread(target=self._run_broker, name="scoop-broker", daemon=True).start()

    def _run_broker(self) -> None:
        broker = self._broker
        with suppress(zmq.ContextTerminated):
            broker.run()
        for socket in (broker.task_socket, broker.info_socket, broker.cluster_socket):
            socket.close(linger=0)
        broker.shared_variables.clear()

    def share(self, name: str, value: object) -> None:
        """Set a SCOOP variable on every worker."""
        frames = [pickle.dumps(part) for part in (name, value, _ORIGIN)]
        self._socket.send_multipart([brokerzmq.VARIABLE, *frames], copy=False)

    def submit(self, ticket: int, task: Callable[[], object]) -> None:
        """Queue `task` for the next free worker."""
        future_id = pickle.dumps((_ORIGIN, ticket))
        self._socket.send_multipart([brokerzmq.TASK, future_id, pickle.dumps(_Order(ticket, task))])

    def receive(self, seconds: float) -> tuple[int | str, Any] | None:
        """Return a task's (ticket, result), a new worker's (seat, address), or None on time-out."""
        if not self._socket.poll(1000 * seconds):
            return None
        _, body, _, sender = self._socket.recv_multipart()
        message = pickle.loads(body)
        if isinstance(message, str):
            return message, sender
        return message.id[1], message.resultValue

    def write_off(self, address: bytes) -> set[int]:
        """Give a dead worker no more tasks, and return the tickets that it did not finish."""
        with suppress(ValueError):
            self._broker.available_workers.remove(address)
        held = tuple(self._broker.assigned_tasks[address])
        return {pickle.loads(future_id)[1] for future_id in held}

    def cancel(self) -> None:
        """Drop the tasks that no worker has taken yet."""
        self._broker.unassigned_tasks.clear()

    def close(self) -> None:
        """Stop the broker."""
        self._socket.close(linger=0)
        self._broker.context.term()


class _Order:
    """Unpickles as a SCOOP future, which can be built only where SCOOP's globals are set."""

    def __init__(self, ticket: int, task: Callable[[], object]) -> None:
        self._arguments = ticket, task

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_future, self._arguments


def _make_future(ticket: int, task: Callable[[], object]) -> Any:
    future = _types.Future(_ROOT_ID, task)
    del _control.futureDict[future.id]
    future.id = _ORIGIN, ticket
    return future


class _Communicator(ZMQCommunicator):  # type: ignore[misc]
    """A worker's connection, without SCOOP's open port and its unlocked heartbeat thread."""

    def __init__(self, task_path: str, info_path: str) -> None:
        self.ZMQcontext = zmq.Context()
        self.broker_set = {task_path}
        self.direct_socket = self.createZMQSocket(zmq.ROUTER)
        self.socket = self.createZMQSocket(zmq.DEALER)
        self.socket.identity = scoop.worker
        self.socket.connect(f"ipc://{task_path}")
        self.infoSocket = self.createZMQSocket(zmq.SUB)
        self.infoSocket.subscribe(b"")
        self.infoSocket.connect(f"ipc://{info_path}")
        self.poller = zmq.Poller()
        self.poller.register(self.socket, zmq.POLLIN)
        self.poller.register(self.infoSocket, zmq.POLLIN)

    def addPeer(self, peer: bytes) -> None:
        """Connect to no peer, which makes SCOOP send results through the broker."""

    def shutdown(self) -> None:
        """Leave quietly: SCOOP would take the whole pool down with this worker."""


def serve(task_path: str, info_path: str, seat: str, on_ready: Callable[[], object]) -> None:
    """Join a pool and run its tasks for ever."""
    scoop.worker = secrets.token_hex(8).encode()
    scoop.IS_ORIGIN, scoop.SIZE, scoop.MAIN_MODULE = False, 0, __file__
    communicator = _Communicator(task_path, info_path)
    _types.Communicator = lambda: communicator
    shared.elements = {}
    _await_echo(communicator)
    communicator.socket.send_multipart([brokerzmq.REPLY, pickle.dumps(seat), _ORIGIN])
    on_ready()
    futures._startup(None)


def values_of(name: str) -> Iterator[Any]:
    """Yield the SCOOP variable `name` as known now, then as broadcast, then as the broker has it.

    Variables have their own socket, so a task can overtake one, and a new worker can miss one.
    """
    communicator = _control.execQueue.socket
    yield shared.getConst(name, timeout=-1)
    _await_echo(communicator)
    yield shared.getConst(name, timeout=-1)
    with communicator.createZMQSocket(zmq.DEALER) as socket:
        socket.connect(communicator.socket.last_endpoint.decode())
        socket.send_multipart([brokerzmq.INIT, pickle.dumps({})])
        _, variables, _ = (pickle.loads(socket.recv()) for _ in range(3))
    for sender, values in variables.items():
        for key, value in values.items():
            if pickle.loads(key) == name:
                shared.elements.setdefault(pickle.loads(sender), {})[name] = pickle.loads(value)
    yield shared.getConst(name, timeout=-1)


def _await_echo(communicator: Any) -> None:
    """Return once this worker hears broadcasts, and has had those that were under way."""
    name, token = b"echo-" + scoop.worker, secrets.token_hex(8)

    def heard() -> bool:
        return bool(shared.elements.get(scoop.worker, {}).get(name) == token)

    communicator.pumpInfoSocket()  # ZeroMQ subscribes only once the socket is used
    while not heard():
        communicator.sendVariable(name, token)
        while not heard() and communicator.infoSocket.poll(100):
            communicator.pumpInfoSocket()


def in_launched_script() -> bool:
    """Tell whether this is the script that `python -m scoop` runs, rather than one of its tasks."""
    return (
        _control.current is not None
        and _control.current.parentId == _ROOT_ID
        and threading.current_thread() is threading.main_thread()
    )


def share_with_launched(name: str, value: object) -> None:
    """Set a variable on the workers of `python -m scoop`; `setConst` would send it many times."""
    _control.execQueue.socket.sendVariable(name, value)
