// What goes into a report. python/tests/test_report.py looks at what a browser makes of that.

#include "ensemble/report/report.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "ensemble/model/model_file.h"
#include "ensemble/report/spec_text.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "tests/support/checks.h"

namespace accrete {
namespace {

using testing::HasSubstr;
using testing::Not;

v1::Manifest StoredManifest() {
  return Must(ReadModelFile(ACCRETE_SOURCES "/tests/data/format-4.accrete")).manifest;
}

// Up to the first '<', as a browser might read it at worst.
nlohmann::json DataOf(const std::string& page) {
  const std::string opening = "id=\"data\">";
  const size_t start = page.find(opening) + opening.size();
  return nlohmann::json::parse(page.substr(start, page.find('<', start) - start));
}

void ExpectToReadBack(const v1::JobSpec& spec) {
  const std::string text = WriteSpec(spec);
  EXPECT_EQ(Must(ParseSpec(text)).DebugString(), spec.DebugString()) << text;
}

TEST(SpecText, ReadsBackForEveryExample) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(ACCRETE_SOURCES "/examples")) {
    v1::JobSpec spec = Must(ParseSpec(std::string(Must(ReadFile(entry.path())).bytes())));
    if (spec.heads().empty() && !spec.has_label()) spec.set_label("label");
    ExpectToReadBack(Must(ResolveSpec(spec)));
    ++examples;
  }
  EXPECT_GT(examples, 10);
}

TEST(SpecText, ReadsBackAwkwardValues) {
  v1::JobSpec spec;
  for (const char* name : {"null", "~", "", " a: [b] # c", "two\nlines\t\x01", "\"é\\", "😀"})
    spec.add_ignore(name);
  spec.set_threshold(0.1 + 0.2);
  spec.set_seed(UINT64_MAX);
  spec.mutable_generator()->mutable_portfolio();
  ExpectToReadBack(spec);
}

TEST(Report, HoldsNoCellThatCouldStandForOneRow) {
  v1::Manifest manifest = StoredManifest();
  v1::Column& column = *manifest.mutable_schema()->add_columns();
  column.set_type(v1::Column::CATEGORY);
  column.add_categories("of nearly all");
  column.add_categories("of one person");
  column.mutable_profile()->set_rows(100);
  column.mutable_profile()->add_category_shares(0.99F);
  column.mutable_profile()->add_category_shares(0.01F);
  column.mutable_profile()->add_typical(987654321);

  const std::string data = DataOf(RenderReport(manifest, "m", "")).dump();
  EXPECT_THAT(data, HasSubstr("of nearly all"));
  EXPECT_THAT(data, Not(HasSubstr("of one person")));
  EXPECT_THAT(data, Not(HasSubstr("987654321")));
}

TEST(Report, KeepsNamesWhole) {
  const std::string markup = "</script><!-- $0 \\u003c";
  const nlohmann::json data = DataOf(RenderReport(StoredManifest(), markup, "Latin-1 \xe9."));
  EXPECT_EQ(data["model_name"], markup);
  EXPECT_EQ(data["rows_name"], "Latin-1 \uFFFD.");
}

TEST(Report, LeavesOutWhatAManifestLacks) {
  EXPECT_TRUE(DataOf(RenderReport({}, "m", ""))["heads"].empty());

  v1::Manifest manifest = StoredManifest();
  manifest.mutable_heads(0)->clear_classes();
  v1::IterationReport& last = *manifest.mutable_iterations()->rbegin();
  last.clear_subnetworks();
  last.mutable_candidates(0)->set_objective(NAN);
  v1::HeadReview& review = *manifest.mutable_review()->add_heads();
  review.set_head(manifest.heads(0).name());
  review.add_curves()->add_recalls(INFINITY);

  const nlohmann::json data = DataOf(RenderReport(manifest, "m", ""));
  EXPECT_EQ(data["heads"][0]["best_member"], "");
  EXPECT_EQ(data["heads"][0]["review"]["curves"].size(), 1U);
  EXPECT_TRUE(data["iterations"].back()["candidates"][0]["objective"].is_null());
}

}  // namespace
}  // namespace accrete
