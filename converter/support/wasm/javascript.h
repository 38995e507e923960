// WebAssembly has no system of its own, so it asks JavaScript. tools/npm/src/system.ts lists what
// it may ask, and serves that from Node's file system or from buffers.
#pragma once

#include <nlohmann/json.hpp>

#include "ir/base/diagnostic.h"

namespace liteconv {

// Calls a method of the System. What that throws becomes a refusal, with its words after `failure`.
nlohmann::json Ask(const char* method, const nlohmann::json::array_t& arguments = {},
                   const Diagnostic& failure = {});

// An argument that JavaScript sees as a Uint8Array over these bytes.
nlohmann::json View(const void* data, size_t size);

}  // namespace liteconv
