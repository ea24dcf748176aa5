# The one message that the live nodes need, for the test environment of .ci/ros, whose wheels lack it.
cmake_minimum_required(VERSION 3.20)
project(point_cloud_interfaces)

foreach(package ament_cmake rosidl_default_generators sensor_msgs std_msgs)
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(${PROJECT_NAME} msg/CompressedPointCloud2.msg DEPENDENCIES sensor_msgs std_msgs)
ament_package()
