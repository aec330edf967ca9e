cmake_minimum_required(VERSION 3.18)
project(kiln_pad LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
kiln_add_plugin(pad pad.cpp)
