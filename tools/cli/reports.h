// What `check` and `inspect` found, for people and for programs.
#pragma once

#include <string>

#include "converter/check/check.h"
#include "converter/inspect/inspect.h"

namespace liteconv::cli {

// What stands for the text in XML or HTML, also between an attribute's quotes.
std::string Xml(const std::string& text);
// Such as "2 ops" and "2.4 kB".
std::string Count(int64_t count, std::string_view noun);
std::string Size(int64_t bytes);
int64_t Total(const std::map<std::string, int64_t>& counts);

std::string ToText(const List<CheckReport>& reports);
std::string ToJunit(const List<CheckReport>& reports);
std::string ToJson(const List<CheckReport>& reports);

std::string ToText(const std::string& model, const Inspection& inspection);
std::string ToJson(const std::string& model, const Inspection& inspection);

}  // namespace liteconv::cli
