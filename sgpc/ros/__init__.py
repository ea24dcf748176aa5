"""PointCloud2 messages and bags of ROS 1 and ROS 2. No ROS install is needed; bags need the extra `[ros]`."""

from sgpc.ros.bags import is_bag, read_bag, topics, write_bag
from sgpc.ros.messages import from_message, to_message

__all__ = ["from_message", "is_bag", "read_bag", "to_message", "topics", "write_bag"]
