#include "ensemble/report/page.h"

#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "base/blob.h"

namespace accrete {

namespace embedded {
extern const char* const kChartLibrary;
extern const char* const kCommonScript;
extern const char* const kCommonStyle;
}  // namespace embedded

namespace {

// Trusted Types make the browser refuse any assignment of markup, such as to innerHTML.
constexpr absl::string_view kDocument = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none';
  form-action 'none'; img-src data:; require-trusted-types-for 'script'; $0">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>accrete</title>
<style>$1</style>
</head>
<body>
<noscript>This page draws itself with JavaScript. Open it in a browser that allows that.</noscript>
<script type="application/json" id="data">$2</script>
<script>$3</script>
<script>$4</script>
</body>
</html>
)";

// How a policy names an element that has this text.
std::string HashSource(absl::string_view text) {
  return absl::StrCat("'sha256-", absl::Base64Escape(absl::HexStringToBytes(Hash(text))), "'");
}

}  // namespace

std::string AssemblePage(const PageParts& parts, const nlohmann::json& data) {
  const std::string style = absl::StrCat(embedded::kCommonStyle, parts.style);
  const std::string script =
      absl::StrCat("\"use strict\";\n", embedded::kCommonScript, parts.script);
  const std::string allowed = absl::StrCat(
      "style-src ", HashSource(style), "; script-src ", HashSource(embedded::kChartLibrary), " ",
      HashSource(script), parts.calls_home ? "; connect-src 'self'" : "");
  return absl::Substitute(kDocument, allowed, style, WriteJson(data), embedded::kChartLibrary,
                          script);
}

std::string WriteJson(const nlohmann::json& data) {
  return absl::StrReplaceAll(data.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false,
                                       nlohmann::json::error_handler_t::replace),
                             {{"<", "\\u003c"}});
}

}  // namespace accrete
