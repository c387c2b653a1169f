#ifndef ACCRETE_TABLE_SCHEMA_CATEGORIES_H_
#define ACCRETE_TABLE_SCHEMA_CATEGORIES_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "google/protobuf/repeated_field.h"
#include "table/read/text_table.h"

namespace accrete {

// The spelling by which categories and classes match. It sees through what programs change when
// they save a table: Unicode forms, the case of true and false, and 104 written as 104.0.
std::string CategoryKey(absl::string_view cell);

// Also sees through case, leading zeros, a decimal comma, and 1 and 0 for true and false.
std::string LooseCategoryKey(absl::string_view cell);

// Whether the cell is digits with a leading zero, which no quantity has.
bool IsPaddedCode(absl::string_view cell);

struct Tally {
  std::string key;
  std::string spelling;  // As it first appears.
  size_t count = 0;
};

// The different values of the cells, commonest first.
std::vector<Tally> TallyCategories(const Cells& cells);

// Finds a cell's place among stored categories or classes.
class CategoryIndex {
 public:
  explicit CategoryIndex(const google::protobuf::RepeatedPtrField<std::string>& categories);

  // NaN if it is none of them.
  double Find(absl::string_view cell) const;

 private:
  absl::flat_hash_map<std::string, double> codes_;
  // For cells that match none of those. NaN where two categories share a loose key.
  absl::flat_hash_map<std::string, double> loose_codes_;
};

// The place of a class that a user names. InvalidArgument: the head has none such.
absl::StatusOr<int> FindClass(const v1::Head& head, const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_CATEGORIES_H_
