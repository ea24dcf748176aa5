cmake_minimum_required(VERSION 3.16)
project(sgpc_example LANGUAGES C)

find_package(sgpc REQUIRED)

add_executable(point_cloud2 point_cloud2.c)
target_link_libraries(point_cloud2 PRIVATE sgpc::sgpc)
