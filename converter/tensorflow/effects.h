// TensorFlow's nodes share variables, tables and generators, and control edges put them in order.
// The IR has only values. These functions find the operands by which each node gets what it would
// have found in the resource.
#pragma once

#include "converter/source/import_failures.h"
#include "converter/tensorflow/assignments.h"

namespace liteconv::tensorflow {

// Gives the ops that read a table its keys and values in place of its handle. Takes the seed away
// from a random op that gets a new one in each call, so that it draws from the runtime's generator.
Rewiring RewireTablesAndSeeds(CallTree& tree, const List<Site>& executed);

// Gives each node that reads or changes one of `variables` the result of the last assignment before
// it, through branches and loops too. Returns the last value of each variable: its own node, if the
// call leaves it as it is.
List<Endpoint> RewireVariables(CallTree& tree, const Call& call,
                               const List<Assignment>& assignments, const List<Site>& variables,
                               Rewiring& rewiring, ImportFailures& failures);

}  // namespace liteconv::tensorflow
