<?xml version="1.0"?>
<package format="3">
  <name>point_cloud_interfaces</name>
  <version>0.0.0</version>
  <description>Stands in for the package of this name in sgpc's tests.</description>
  <maintainer email="nobody@example.invalid">sgpc</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
