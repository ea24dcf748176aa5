"""A node of ROS 2 that turns each message of one topic into a message of another."""

import importlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sgpc.errors import Error

DISCOVERY_SECONDS = 0.1  # Between looks at who publishes.
WARNING_SECONDS = 5.0  # The least time between two warnings of one kind.
DEPTH = 5  # Of the middleware's queues, as in ROS 2's profile for sensors.
NODE_PREFIX = "sgpc_"


class Route(NamedTuple):
    name: str  # Of the node, after `NODE_PREFIX`.
    source: str
    source_type: str
    target: str
    target_type: str
    convert: Callable[[bytes], bytes]  # Of serialised messages.
    spare_target: str | None = None  # Takes the place of `target` once another node publishes there.


@dataclass
class Counts:
    received: int = 0
    published: int = 0
    dropped: int = 0  # A newer message came before the worker was free.
    failed: int = 0
    bytes_in: int = 0  # Of the messages that were published.
    bytes_out: int = 0


class Relay:
    """One worker thread converts, and at most one message waits for it: the newest."""

    def __init__(self, node: Any, route: Route) -> None:
        self.counts = Counts()
        self._node, self._route, self._log = node, route, node.get_logger()
        self._types = _message_class(route.source_type), _message_class(route.target_type)
        self._target = route.target
        self._subscription: Any = None
        self._publisher: Any = None
        self._waiting: bytes | None = None
        self._is_stopping = False
        self._fault: BaseException | None = None
        self._changed = threading.Condition()  # Guards the publisher, the waiting message and the counts.
        for topic in (route.source, route.target):
            try:
                node.resolve_topic_name(topic)
            except Exception:  # rclpy has a type of exception for each fault in a name.
                raise ValueError(f"{topic!r} is not a valid name for a topic") from None
        if node.resolve_topic_name(route.source) == node.resolve_topic_name(route.target):
            raise ValueError(f"{route.source} cannot be both the input and the output")
        self._log.info(f"waiting for a publisher of {route.source_type} on {route.source}")
        node.create_timer(DISCOVERY_SECONDS, self._follow_publishers)
        self._worker = threading.Thread(target=self._work)
        self._worker.start()

    def stop(self) -> None:
        """The message that is being converted is still published."""
        with self._changed:
            self._is_stopping = True
            self.counts.dropped += self._waiting is not None
            self._changed.notify()
        self._worker.join()

    def _follow_publishers(self) -> None:
        if self._fault:
            raise self._fault
        offers = [
            own.qos_profile for own in self._publishers(self._route.source) if own.topic_type == self._route.source_type
        ]
        if not offers:
            return
        qos, target = _suiting_all(offers), self._free_target()
        is_new_qos = self._subscription is None or self._subscription.qos_profile != qos
        if not is_new_qos and self._publisher and target == self._target:
            return
        with self._changed:
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            self._target, self._publisher = target, self._node.create_publisher(self._types[1], target, qos)
        if is_new_qos:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            source = self._route.source
            self._subscription = self._node.create_subscription(self._types[0], source, self._receive, qos, raw=True)
        policies = f"{qos.reliability.short_key}, {qos.durability.short_key}"
        self._log.info(f"{self._route.source} -> {target} ({policies})")

    def _free_target(self) -> str:
        """Publishing beside the sensor would feed `sgpc ros compress` its own output, without end."""
        others = [own for own in self._publishers(self._target) if not self._is_like_this_node(own)]
        if not others or self._route.spare_target in (None, self._target):
            return self._target
        self._log.warning(
            f"{others[0].node_name} publishes {self._target}, so this node takes {self._route.spare_target}"
        )
        return self._route.spare_target or self._target

    def _is_like_this_node(self, publisher: Any) -> bool:
        """A name is unknown for a moment after its publisher is found."""
        return publisher.node_name.startswith((self._node.get_name(), NODE_PREFIX, "_NODE_NAME_UNKNOWN_"))

    def _publishers(self, topic: str) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))

    def _receive(self, data: bytes) -> None:
        with self._changed:
            is_behind, self._waiting = self._waiting is not None, data
            self.counts.received += 1
            self.counts.dropped += is_behind
            self._changed.notify()
        if is_behind:
            text = f"falling behind: dropped {self.counts.dropped:,} of {self.counts.received:,} frames"
            self._log.warning(text, throttle_duration_sec=WARNING_SECONDS)

    def _work(self) -> None:
        try:
            while (data := self._next()) is not None:
                self._pass_on(data)
        except BaseException as error:  # The node must end, and not go on without its worker.
            self._fault = error

    def _next(self) -> bytes | None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_stopping or self._waiting is not None)
            data, self._waiting = self._waiting, None
            return None if self._is_stopping else data

    def _pass_on(self, data: bytes) -> None:
        try:
            converted = self._route.convert(data)
        except (Error, ValueError) as error:
            self.counts.failed += 1
            self._log.error(f"cannot {self._route.name} a frame: {error}", throttle_duration_sec=WARNING_SECONDS)
            return
        with self._changed:
            self._publisher.publish(converted)
            self.counts.published += 1
            self.counts.bytes_in += len(data)
            self.counts.bytes_out += len(converted)


def run(route: Route, ros_arguments: Sequence[str] = ()) -> Counts:
    """Until KeyboardInterrupt or SystemExit."""
    rclpy = _imported("rclpy", "source the setup file of ROS 2, and install sgpc for its Python")
    try:
        rclpy.init(args=list(ros_arguments), signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise ValueError(f"ROS 2 does not start: {error}") from None
    try:
        topic = "".join(character if character.isascii() and character.isalnum() else "_" for character in route.source)
        node = rclpy.create_node(f"{NODE_PREFIX}{route.name}_{topic.strip('_')}")
        relay = Relay(node, route)
        try:
            rclpy.spin(node)  # Python sees a signal each time that the timer wakes it.
        except (KeyboardInterrupt, SystemExit):
            pass
        finally:
            relay.stop()
            node.destroy_node()
        return relay.counts
    finally:
        rclpy.try_shutdown()


def _suiting_all(offers: list[Any]) -> Any:
    """A subscription hears only the publishers that offer at least what it asks."""
    qos = importlib.import_module("rclpy.qos")
    is_reliable = all(offer.reliability == qos.ReliabilityPolicy.RELIABLE for offer in offers)
    is_latched = all(offer.durability == qos.DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
    return qos.QoSProfile(
        depth=1 if is_latched else DEPTH,
        reliability=qos.ReliabilityPolicy.RELIABLE if is_reliable else qos.ReliabilityPolicy.BEST_EFFORT,
        durability=qos.DurabilityPolicy.TRANSIENT_LOCAL if is_latched else qos.DurabilityPolicy.VOLATILE,
    )


def _message_class(message_type: str) -> Any:
    package, _, name = message_type.split("/")
    return getattr(_imported(f"{package}.msg", f"install ros-$ROS_DISTRO-{package.replace('_', '-')}"), name)


def _imported(module: str, advice: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module}: {advice} ({error})") from None
