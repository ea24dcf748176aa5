// What a tree's cells hold: their labels and attributes, and the points that stand for them.
#pragma once

#include "methods/chunk.hpp"
#include "version1/octree/tree.hpp"

namespace sgpc::version1 {

// `stream` is one of the parts. An output that has an order takes one decoded row for each point.
void read_filling(Stream& stream, Parts& parts, const Tree& tree, const Model& model, const ColumnNetworks* networks,
                  Output output);

}  // namespace sgpc::version1
