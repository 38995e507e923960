#include "converter/tensorflow/table_blocks.h"

#include <gtest/gtest.h>

#include "ir/refusal.h"

namespace liteconv::tensorflow {
namespace {

// An index whose one row holds the handle of a block at offset 0, and a footer that points to it.
std::string Table(std::string_view size_varint, char compression = '\0') {
  const std::string row =
      Cat('\0', '\1', static_cast<char>(1 + size_varint.size()), 'k', '\0', size_varint);
  const std::string index = Cat(row, std::string(4, '\0'), '\1', std::string(3, '\0'));
  std::string footer = {'\0', '\0', '\0', static_cast<char>(index.size())};
  footer.resize(48);
  return Cat(index, compression, "sum.", footer);
}

TEST(TableBlocks, AcceptsBlocksWithinTheTable) {
  EXPECT_NO_THROW(RequirePlausibleBlocks(Table("\4")));
}

TEST(TableBlocks, RefusesWhatLevelDbWouldAllocateBlindly) {
  EXPECT_THROW(RequirePlausibleBlocks(Table("\xff\xff\xff\xff\xff\x7f")), Refusal);
  EXPECT_THROW(RequirePlausibleBlocks(Table("\4", '\1')), Refusal);
}

}  // namespace
}  // namespace liteconv::tensorflow
