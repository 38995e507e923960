#include "converter/tensorflow/natural_order.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <string>

namespace liteconv::tensorflow {
namespace {

TEST(NaturalOrder, IsThatOfStrverscmp) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto name = [&] {
    std::string text(random() % 6, ' ');
    for (char& c : text) c = std::string_view("0019.x").at(random() % 6);
    return text;
  };
  for (int i = 0; i < 50000; ++i) {
    const std::string a = name();
    const std::string b = name();
    ASSERT_EQ(IsNaturallyBefore(a, b), strverscmp(a.c_str(), b.c_str()) < 0) << a << ' ' << b;
  }
}

}  // namespace
}  // namespace liteconv::tensorflow
