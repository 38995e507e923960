// Warnings from deep inside an importer, which the Context holds until the import is over.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// About the source node that `graph` is being built from. Only the first of each text is kept.
void WarnOfNode(const Graph& graph, const Diagnostic& warning);
List<Diagnostic> TakeImportNotes();

// Drops every axis of size 1, and warns that free sizes count as larger.
Value SqueezeAll(Value x);

}  // namespace liteconv
